#include "data/noise/words.h"

#include <algorithm>

#include "core/base/hash.h"
#include "core/base/utf8.h"
#include "data/noise/character_classes.h"

namespace attend {
namespace {

using CharacterKind = CharacterClass::Kind;

constexpr int kLettersOfStem = 5;
constexpr uint32_t kHashOfNothing = 2166136261;

// One step of FNV-1a.
uint32_t extended(uint32_t hash, char32_t character) {
  return (hash ^ character) * 16777619;
}

// The length of the "&quot;" or "&#91;" that `text` begins with, or 0.
size_t bytes_of_entity(std::string_view text) {
  constexpr size_t kLongest = 8;
  const size_t end = text.substr(0, kLongest).find_first_of("; ");
  return end != std::string_view::npos && end > 2 && text[end] == ';' ? end + 1 : 0;
}

// Whether the word text[begin, end) is joined to what prose does not join words with.
bool is_code(std::string_view text, size_t begin, size_t end) {
  const char before = begin > 0 ? text[begin - 1] : ' ';
  const char after = end < text.size() ? text[end] : ' ';
  if (before == ' ' && (after == ' ' || after == ',')) return false;
  const auto is_small_letter = [&](size_t at) {
    return at < text.size() && text[at] >= 'a' && text[at] <= 'z';
  };
  return std::string_view("/\\@_=%$#{<").find(before) != std::string_view::npos ||
         std::string_view("/\\_=").find(after) != std::string_view::npos ||
         (before == '.' && is_small_letter(begin)) ||
         ((after == '.' || after == '@') && is_small_letter(end + 1)) ||
         text.substr(end).starts_with("://");
}

class WordScanner {
 public:
  WordScanner(std::string_view text, ScannedSentence& sentence, char32_t* folded)
      : text_(text), sentence_(sentence), folded_(folded) {}

  // Returns the end of the folded characters.
  [[gnu::flatten]] char32_t* run() {
    while (at_ < text_.size()) {
      const size_t begin = at_;
      const CharacterClass& character = take();
      if (character.kind <= CharacterKind::kDigit) {
        take_word(character, begin);
      } else if (character.kind == CharacterKind::kUnspacedLetter) {
        add_unspaced(character);
      } else if (character.kind == CharacterKind::kPunctuation) {
        add_punctuation(character, begin);
      } else if (character.kind == CharacterKind::kSymbol) {
        ++sentence_.symbols;
        *folded_++ = character.folded[0];
      }
    }
    return folded_;
  }

  bool may_compose() const { return may_compose_; }

 private:
  const CharacterClass& take() {
    const auto byte = static_cast<uint8_t>(text_[at_]);
    if (byte >= 0x80) return take_beyond_ascii();
    ++at_;
    return table_[byte];
  }

  const CharacterClass& take_beyond_ascii() {
    std::string_view rest = text_.substr(at_);
    const char32_t character = take_character(rest);
    at_ = text_.size() - rest.size();
    const CharacterClass& found =
        character < table_.size() ? table_[character] : (rare_ = character_class(character));
    may_compose_ |= found.may_compose;
    return found;
  }

  void take_word(const CharacterClass& first, size_t begin) {
    Word word{kHashOfNothing, kHashOfNothing,
              first.is_capital ? Word::Kind::kCapitalized : Word::Kind::kPlain};
    // 1.5 is not 15.
    if (first.kind == CharacterKind::kDigit && follows_number_and_mark_) *folded_++ = U'.';
    int32_t letters = 0;
    int32_t digits = 0;
    size_t end = at_;
    for (const CharacterClass* character = &first;; character = &take()) {
      if (character->kind <= CharacterKind::kDigit) {
        word.hash = extended(word.hash, *folded_++ = character->folded[0]);
        if (character->folded[1] != 0) {
          word.hash = extended(word.hash, *folded_++ = character->folded[1]);
        }
        word.stem = letters < kLettersOfStem ? word.hash : word.stem;
        letters += character->letters;
        digits += character->letters == 0 ? 1 : 0;
        take_small_letters(word, letters);
        end = at_;
      } else if (character->kind != CharacterKind::kIgnored) {
        if (character->kind != CharacterKind::kSpace) at_ = end;
        break;
      }
      if (at_ == text_.size()) break;
    }
    if (is_code(text_, begin, end)) word.kind = Word::Kind::kCode;
    if (digits > 0) word.kind = Word::Kind::kNumber;
    sentence_.digits += digits;
    add(word, letters);
  }

  // The same for a run of a to z, which is most of most text, and here stays in registers.
  void take_small_letters(Word& word, int32_t& letters) {
    const auto* const begin = reinterpret_cast<const uint8_t*>(text_.data()) + at_;
    const auto* const end = begin + (text_.size() - at_);
    const uint8_t* letter = begin;
    char32_t* folded = folded_;
    uint32_t hash = word.hash;
    uint32_t stem = word.stem;
    for (int32_t count = letters; letter < end && *letter >= 'a' && *letter <= 'z'; ++count) {
      hash = extended(hash, *folded++ = *letter++);
      stem = count < kLettersOfStem ? hash : stem;
    }
    word.hash = hash;
    word.stem = stem;
    letters += static_cast<int32_t>(letter - begin);
    at_ += letter - begin;
    folded_ = folded;
  }

  // A kana or a Thai letter means little alone, so its stem holds the character before it too.
  void add_unspaced(const CharacterClass& character) {
    const uint32_t hash = extended(kHashOfNothing, *folded_++ = character.folded[0]);
    const bool is_ideograph = character.letters == 3;
    const bool continues = !is_ideograph && sentence_.words.size() == words_at_last_phonetic_;
    add({hash, continues ? extended(sentence_.words.back().hash, character.folded[0]) : hash,
         Word::Kind::kPlain, is_ideograph},
        character.letters);
    if (!is_ideograph) words_at_last_phonetic_ = sentence_.words.size();
  }

  void add(const Word& word, int32_t letters) {
    sentence_.words.push_back(word);
    sentence_.letters += letters;
    sentence_.has_closing_mark = false;
    follows_number_and_mark_ = false;
  }

  void add_punctuation(const CharacterClass& character, size_t begin) {
    if (text_[begin] == '&') at_ = std::max(at_, begin + bytes_of_entity(text_.substr(begin)));
    ++sentence_.symbols;
    sentence_.has_closing_mark |= character.ends_sentence;
    follows_number_and_mark_ =
        !sentence_.words.empty() && folded_[-1] >= U'0' && folded_[-1] <= U'9';
  }

  std::span<const CharacterClass> table_ = classes_of_first_plane();
  CharacterClass rare_;  // of the last character that the table lacks
  std::string_view text_;
  size_t at_ = 0;
  ScannedSentence& sentence_;
  char32_t* folded_;  // where the next folded character goes
  size_t words_at_last_phonetic_ = SIZE_MAX;
  bool follows_number_and_mark_ = false;
  bool may_compose_ = false;
};

}  // namespace

void ScannedSentence::scan(std::string_view text) {
  words.clear();
  letters = digits = symbols = 0;
  has_closing_mark = false;
  thread_local std::u32string buffer;  // folding gives at most one character for each byte
  if (buffer.size() < text.size()) buffer.resize(text.size());
  WordScanner scanner(text, *this, buffer.data());
  const std::span folded(buffer.data(), scanner.run());
  if (scanner.may_compose()) {
    if (const std::string nfc = composed(text); nfc != text) return scan(nfc);
  }
  hash = folded.empty() ? hash64(trimmed(text)) : hash64(folded);
}

bool ScannedSentence::has_word(uint32_t word_hash) const {
  return std::ranges::find(words, word_hash, &Word::hash) != words.end();
}

uint64_t folded_hash(std::string_view sentence) {
  ScannedSentence scanned;
  scanned.scan(sentence);
  return scanned.hash;
}

}  // namespace attend
