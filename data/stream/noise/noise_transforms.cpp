#include "data/stream/noise/noise_transforms.h"

#include "core/base/utf8.h"
#include "data/noise/character_classes.h"
#include "data/stream/noise/invented_text.h"
#include "data/stream/noise/typos.h"

namespace attend {
namespace {

// One kind of noise, at work on one example.
class NoiseMaker {
 public:
  NoiseMaker(PairEditor& editor, Example& example, Random& random)
      : editor_(editor), example_(example), random_(random) {}

  void apply(NoiseKind kind) {
    using enum NoiseKind;
    switch (kind) {
      case kCopies:
        return replace_with_copy();
      case kClosingMarks:
        return drop_closing_marks();
      case kTypos:
        return add_typos();
      case kLowerCase:
        return write_like_chat();
      case kTitleCase:
        return capitalize_words();
      case kUpperCase:
        return write_in_capitals();
      case kNumbers:
        return insert(&TextInventor::number, /*replaced_share=*/0.5);
      case kAddresses:
        return insert(&TextInventor::address, /*replaced_share=*/0.5);
      case kPlaceholders:
        return insert(&TextInventor::placeholder, /*replaced_share=*/0.8);
      case kEmoji:
        return insert(&TextInventor::emoji, /*replaced_share=*/0);
      case kTags:
        return add_tags();
      case kHints:
        return add_hints();
    }
  }

 private:
  bool one_in(uint64_t cases) { return random_.below(cases) == 0; }
  int64_t one_to_three() { return one_in(3) ? 2 + static_cast<int64_t>(random_.below(2)) : 1; }

  // Replaces each word of the source by what `change` appends for it. A word that may be an address
  // or a code stays, since the target keeps it too.
  template <class Change>
  void change_source_words(Change change) {
    std::string text;
    for_each_word(editor_.text_of(example_, Side::kSource), [&](std::string_view word) {
      const auto is_of_code = [](char byte) {
        return byte == '/' || byte == '@' || byte == '_' || byte == '%' || byte == '{' ||
               byte == '<' || (byte >= '0' && byte <= '9');
      };
      text += ' ';
      if (word.starts_with("www.") || std::ranges::any_of(word, is_of_code)) {
        text += word;
      } else {
        change(word, text);
      }
    });
    editor_.rewrite(example_, Side::kSource, text);
  }

  void write_in_capitals() {
    const double share_of_words = one_in(6) ? 0.25 : 1;
    change_source_words([&](std::string_view word, std::string& text) {
      text += random_.uniform() < share_of_words ? upper_case(word) : word;
    });
  }

  // Many titles leave their short words in lower case.
  void capitalize_words() {
    const size_t shortest = one_in(4) ? 4 : 1;
    change_source_words([&](std::string_view word, std::string& text) {
      text += word.size() >= shortest ? title_case(word) : word;
    });
  }

  void write_like_chat() {
    const std::u32string left_out = std::u32string(one_in(2) ? U"'’" : U"");
    const bool drops_commas = one_in(3);
    change_source_words([&](std::string_view word, std::string& text) {
      const std::string lower = lower_case(word);
      for (std::string_view rest = lower; !rest.empty();) {
        const char32_t character = take_character(rest);
        if (left_out.find(character) == std::u32string::npos && !(drops_commas && character == ','))
          append_utf8(character, text);
      }
    });
  }

  void add_typos() {
    const double share_of_words = 0.05 + 0.25 * random_.uniform();
    change_source_words([&](std::string_view word, std::string& text) {
      const bool is_hit = random_.uniform() < share_of_words;
      const bool has_two_letters = !utf8_prefix(word, word.size() - 1).empty();
      if (is_hit && one_in(14)) {
        text.replace(text.size() - 1, 1, word);  // without the space before it
      } else {
        text += is_hit && has_two_letters ? mistyped(word, random_) : word;
      }
    });
  }

  void drop_closing_marks() {
    BothSides<std::string> text;
    for (const Side side : kSides) {
      text[side] = editor_.text_of(example_, side);
      if (!character_class(last_character(text[side])).ends_sentence) return;
      text[side].resize(utf8_prefix(text[side], text[side].size() - 1).size());
      if (is_blank(text[side])) return;
    }
    for (const Side side : kSides) editor_.rewrite(example_, side, text[side]);
  }

  void replace_with_copy() {
    const std::string source = editor_.text_of(example_, Side::kSource);
    TextInventor inventor(source, random_);
    std::string text;
    for (int64_t count = one_to_three(); count > 0; --count) text += ' ' + inventor.anything();
    for (const Side side : kSides) editor_.rewrite(example_, side, text);
  }

  // Puts invented text in the place of phrases, after them, or at an end of the pair.
  void insert(std::string (TextInventor::*invent)(), double replaced_share) {
    const AnchoredPair pair = editor_.anchor(example_, one_to_three(), random_);
    TextInventor inventor(pair.text.source, random_);
    BothSides<std::vector<TextEdit>> edits;
    if (pair.phrases.empty() || one_in(6)) {
      const std::string text = (inventor.*invent)();
      const bool is_first = one_in(4);
      for (const Side side : kSides)
        editor_.rewrite(example_, side,
                        is_first ? text + ' ' + pair.text[side] : pair.text[side] + ' ' + text);
      return;
    }
    for (const BothSides<Range>& phrase : pair.phrases) {
      const std::string text = (inventor.*invent)();
      const bool replaces = random_.uniform() < replaced_share;
      const std::string after = one_in(6) ? " (" + text + ')' : ' ' + text;
      for (const Side side : kSides) {
        edits[side].push_back(replaces ? TextEdit{phrase[side], text}
                                       : TextEdit{{phrase[side].end, phrase[side].end}, after});
      }
    }
    rewrite_both(pair, edits);
  }

  void add_tags() {
    const AnchoredPair pair = editor_.anchor(example_, one_to_three(), random_);
    TextInventor inventor(pair.text.source, random_);
    BothSides<std::vector<TextEdit>> edits;
    for (const BothSides<Range>& phrase : pair.phrases) {
      const auto [opening, closing] = inventor.tags();
      for (const Side side : kSides) {
        edits[side].push_back(
            {phrase[side],
             fmt::format("{}{}{}", opening, slice(pair.text[side], phrase[side]), closing)});
      }
    }
    rewrite_both(pair, edits);
  }

  // Were every hint what the model would write anyway, it would learn to ignore them. So some
  // targets get an unforeseeable word, which only the hint tells.
  void add_hints() {
    const AnchoredPair pair = editor_.anchor(example_, one_to_three(), random_);
    std::vector<Hint> hints;
    std::vector<TextEdit> edits;
    for (const auto& [term, translation] : pair.phrases) {
      const std::string other_word = one_in(3) ? editor_.any_target_word(random_) : "";
      if (!other_word.empty()) edits.push_back({translation, other_word});
      const std::string_view written =
          other_word.empty() ? slice(pair.text.target, translation) : other_word;
      hints.push_back({term, translation.begin == 0 && other_word.empty()
                                 ? lower_case(written)
                                 : as_in_glossary(written)});
    }
    std::ranges::sort(hints, {}, [](const Hint& hint) { return hint.term.begin; });
    editor_.rewrite(example_, Side::kSource, pair.text.source, hints);
    if (!edits.empty()) editor_.rewrite(example_, Side::kTarget, edited(pair.text.target, edits));
  }

  // A glossary has a term's plain form, which the model must inflect. The guess at that form is the
  // word without its last letter or two, if that takes no more tokens.
  std::string as_in_glossary(std::string_view form) {
    constexpr size_t kShortestStem = 5;
    std::string_view stem = form;
    for (int letters = one_in(5) ? 2 : 1; letters > 0 && !stem.empty(); --letters)
      stem = utf8_prefix(stem, stem.size() - 1);
    const bool takes_stem =
        one_in(2) && stem.size() >= kShortestStem &&
        editor_.tokens_in(stem, Side::kSource) <= editor_.tokens_in(form, Side::kSource);
    return std::string(takes_stem ? stem : form);
  }

  void rewrite_both(const AnchoredPair& pair, const BothSides<std::vector<TextEdit>>& edits) {
    for (const Side side : kSides)
      editor_.rewrite(example_, side, edited(pair.text[side], edits[side]));
  }

  PairEditor& editor_;
  Example& example_;
  Random& random_;
};

class NoiseTransform : public Transform {
 public:
  NoiseTransform(NoiseKind kind, std::shared_ptr<PairEditor> editor)
      : kind_(kind), editor_(std::move(editor)) {}

  void apply(Example& example, Random& random) const override {
    if (editor_->has_unknown_token(example)) return;  // its text is lost
    const BothSides<TokenIds> before = example.tokens;
    NoiseMaker(*editor_, example, random).apply(kind_);
    if (example.tokens.source.empty() || example.tokens.target.empty() ||
        editor_->has_unknown_token(example)) {
      example.tokens = before;
    }
  }

 private:
  NoiseKind kind_;
  std::shared_ptr<PairEditor> editor_;
};

}  // namespace

double noise_rate(NoiseKind kind, const NoiseConfig& config, const Vocabularies& vocabularies) {
  if (config.rate(kind) == 0) return 0;
  if (!PairEditor::suits(vocabularies)) {
    throw InputError(
        "noise needs a SentencePiece model, and this text was prepared without one: prepare it "
        "from raw text, or set train.noise and each noise.* to 0");
  }
  if (kind != NoiseKind::kHints || HintMarks::of(vocabularies)) return config.rate(kind);
  if (!config.given_rate(kind)) return 0;
  throw InputError(
      "noise.hints needs one vocabulary for both sides, with byte pieces: let prepare learn one, "
      "without --separate-vocabs");
}

std::unique_ptr<Transform> noise_transform(NoiseKind kind, std::shared_ptr<PairEditor> editor) {
  return std::make_unique<NoiseTransform>(kind, std::move(editor));
}

}  // namespace attend
