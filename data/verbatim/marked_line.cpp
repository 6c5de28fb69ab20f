#include "data/verbatim/marked_line.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/utf8.h"
#include "data/text/characters.h"
#include "data/text/entities.h"
#include "data/text/word_parts.h"
#include "data/verbatim/tag_roles.h"

namespace attend {
namespace {

constexpr size_t kStandInTexts = 10;  // are used in turn, so each comes once in most segments

// None is among the line's own numbers, or is a day or an hour.
std::vector<std::string> stand_in_numbers(std::string_view line) {
  constexpr int kLastAvoided = 1000;
  std::vector<std::string> numbers;
  for (int number = 37; numbers.size() < kStandInTexts; number += 6) {
    if (number > kLastAvoided || line.find(std::to_string(number)) == line.npos)
      numbers.push_back(std::to_string(number));
  }
  return numbers;
}

class LineParser {
 public:
  LineParser(std::string_view line, const MarkedLine::Options& options)
      : line_(line), options_(options), numbers_(stand_in_numbers(line)) {}

  MarkedLine parse(std::span<const SpanRole> roles, bool is_xml) {
    int64_t begin = 0;
    while (true) {
      const auto end = std::ranges::find(roles, SpanRole::Kind::kBreak, &SpanRole::kind);
      const Range bytes{begin, end == roles.end() ? std::ssize(line_) : end->bytes.begin};
      add_run(bytes, {roles.begin(), end});
      if (end == roles.end()) break;
      begin = end->bytes.end;
      roles = {end + 1, roles.end()};
    }
    marked_.after = as_printable_line(line_.substr(copied_from_));
    if (is_xml && !has_bare_markup_) marked_.escaped += "&<";
    return std::move(marked_);
  }

 private:
  // White space and points at the ends of a run are left to the text that is copied around it.
  void add_run(Range bytes, std::span<const SpanRole> roles) {
    const auto trim = [&] {
      const std::string_view text = trimmed(slice(line_, bytes));
      bytes.begin = text.empty() ? bytes.end : text.data() - line_.data();
      bytes.end = bytes.begin + std::ssize(text);
    };
    for (trim(); !roles.empty(); trim()) {
      const SpanRole& first = roles.front();
      const SpanRole& last = roles.back();
      if (first.kind == SpanRole::Kind::kPoint && first.bytes.begin == bytes.begin) {
        bytes.begin = first.bytes.end;
        roles = roles.subspan(1);
      } else if (last.kind == SpanRole::Kind::kPoint && last.bytes.end == bytes.end) {
        bytes.end = last.bytes.begin;
        roles = roles.first(roles.size() - 1);
      } else {
        break;
      }
    }
    if (bytes.empty()) return;

    const int64_t begin = here();
    open_.assign(1, {});
    int64_t done = bytes.begin;
    for (const SpanRole& role : roles) {
      add_text({done, role.bytes.begin});
      add_span(role);
      done = role.bytes.end;
    }
    add_text({done, bytes.end});
    const std::string_view plain = slice(marked_.plain, {begin, here()});
    if (!(options_.translates_letterless ? has_visible_text(plain) : has_letters(plain))) return;
    marked_.runs.push_back({as_printable_line(slice(line_, {copied_from_, bytes.begin})),
                            {begin, here()},
                            std::move(open_.front().children)});
    copied_from_ = bytes.end;
  }

  void add_text(Range bytes) {
    marked_.origins.emplace_back(here(), bytes.begin);
    marked_.plain += slice(line_, bytes);
    has_bare_markup_ |= slice(line_, bytes).find_first_of("&<") != std::string_view::npos;
  }

  void add_span(const SpanRole& role) {
    using enum SpanRole::Kind;
    const std::string text = as_printable_line(slice(line_, role.bytes));
    InlineElement element{{here(), here()},
                          text,
                          "",
                          last_character(line_.substr(0, role.bytes.begin)) == ' ',
                          first_character(line_.substr(role.bytes.end)) == ' '};
    marked_.origins.emplace_back(here(), role.bytes.begin);
    if (role.kind == kOpens) {
      open_.push_back(std::move(element));
    } else if (role.kind == kCloses) {
      InlineElement closed = std::move(open_.back());
      open_.pop_back();
      closed.bytes.end = here();
      closed.closing = text;
      closed.has_space_after = element.has_space_after;
      open_.back().children.push_back(std::move(closed));
    } else if (role.kind == kPoint) {
      open_.back().children.push_back(std::move(element));
      if (text.front() != '<') marked_.plain += ' ';  // an emoji also keeps words apart
    } else if (role.kind != kEntity || !add_entity(text)) {
      add_stand_in(text, role.bytes.end);
    }
  }

  // Returns false for an entity that is unknown, or is no printable character.
  bool add_entity(std::string_view entity) {
    const char32_t character =
        character_of_html_entity(entity.substr(1, entity.size() - 2)).value_or(0);
    if (!is_visible(character) && character != U'\u00A0') return false;
    append_utf8(character, marked_.plain);
    if (std::u32string_view(U"&<>\"'").find(character) != std::u32string_view::npos)
      escape(marked_.plain.back());
    return true;
  }

  void escape(char character) {
    if (marked_.escaped.find(character) == std::string::npos) marked_.escaped += character;
  }

  // A number must not run into a digit.
  void add_stand_in(const std::string& original, int64_t end_in_line) {
    const size_t turn = marked_.stand_ins.size() % kStandInTexts;
    const bool takes_number = options_.stand_ins == MarkedLine::Options::StandIns::kNumbers ||
                              original.find_first_not_of("0123456789") == std::string::npos;
    const std::string text = takes_number ? numbers_[turn] : fmt::format("{{{}}}", turn);
    const auto space_beside = [&](char32_t character) {
      if (takes_number && character >= '0' && character <= '9') marked_.plain += ' ';
    };
    space_beside(last_character(marked_.plain));
    marked_.stand_ins.push_back({{here(), here() + std::ssize(text)}, original});
    marked_.plain += text;
    marked_.has_sign_formats |= original.front() == '%' || original.front() == '$';
    space_beside(first_character(line_.substr(end_in_line)));
  }

  int64_t here() const { return std::ssize(marked_.plain); }

  std::string_view line_;
  const MarkedLine::Options& options_;
  std::vector<std::string> numbers_;
  MarkedLine marked_;
  std::vector<InlineElement> open_;  // the run itself, and then the elements that have not closed
  int64_t copied_from_ = 0;          // where in the line the last run has ended
  bool has_bare_markup_ = false;     // the text holds a & or a < as it is, and so is not XML
};

bool is_part_of_subwords(std::string_view line, Range bytes) {
  return line.substr(0, bytes.begin).ends_with("@@ ") ||
         slice(line, {bytes.begin, bytes.end + 2}).find("@@") != std::string_view::npos;
}

}  // namespace

MarkedLine MarkedLine::as_plain(std::string_view line) {
  return {.plain = std::string(line), .runs = {{.bytes = {0, std::ssize(line)}}}};
}

MarkedLine MarkedLine::take_apart(std::string_view line, const Options& options) {
  using Kind = VerbatimSpan::Kind;
  std::vector<VerbatimSpan> spans = find_verbatim(line);
  std::erase_if(spans, [&](const VerbatimSpan& span) {
    if (std::ranges::count(options.control_tokens, slice(line, span.bytes)) > 0) return true;
    return options.is_pre_split && (span.kind == Kind::kEntity || span.element == "unk" ||
                                    is_part_of_subwords(line, span.bytes));
  });
  if (spans.empty()) return as_plain(line);
  const bool is_xml = !options.is_pre_split && std::ranges::any_of(spans, [](const auto& span) {
    return span.is_tag() || span.kind == Kind::kEntity;
  });
  return LineParser(line, options).parse(roles_of(line, spans), is_xml);
}

bool MarkedLine::needs_alignment() const {
  return !stand_ins.empty() ||
         std::ranges::any_of(runs, [](const TextRun& run) { return !run.elements.empty(); });
}

int64_t MarkedLine::byte_in_line(int64_t plain_byte) const {
  const auto after =
      std::ranges::upper_bound(origins, plain_byte, {}, &std::pair<int64_t, int64_t>::first);
  return after == origins.begin() ? plain_byte : after[-1].second + plain_byte - after[-1].first;
}

}  // namespace attend
