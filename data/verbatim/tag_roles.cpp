#include "data/verbatim/tag_roles.h"

#include <unicode/uchar.h>

#include <algorithm>

#include "core/base/utf8.h"
#include "data/noise/character_classes.h"
#include "data/text/word_parts.h"

namespace attend {
namespace {

constexpr size_t kMostOpenInlines = 32;

bool is_listed(std::string_view element, std::string_view list) {
  return !element.empty() && list.find(' ' + lower_case(element) + ' ') != std::string_view::npos;
}

// Of HTML, DITA, DocBook and XLIFF.
bool is_block(std::string_view element) {
  return is_listed(
      element,
      " p div br hr li ul ol dl dt dd table tr td th thead tbody tfoot caption h1 h2 h3"
      " h4 h5 h6 title head body html section article header footer nav aside main form"
      " blockquote pre figure figcaption option summary details script style para"
      " listitem entry row step seg source target ");
}

bool is_untranslatable(std::string_view tag, std::string_view element) {
  return is_listed(element, " code kbd samp script style codeph ") ||
         tag.find("translate=\"no\"") != tag.npos || tag.find("translate='no'") != tag.npos;
}

// For each tag that has one, the index of its partner. Where tags cross, the inner one gets none.
std::vector<std::optional<size_t>> partners_of(std::span<const VerbatimSpan> spans) {
  std::vector<std::optional<size_t>> partners(spans.size());
  std::vector<size_t> open;
  for (size_t i = 0; i < spans.size(); ++i) {
    if (spans[i].kind == VerbatimSpan::Kind::kOpeningTag) open.push_back(i);
    if (spans[i].kind != VerbatimSpan::Kind::kClosingTag) continue;
    for (size_t depth = 1; depth <= std::min(open.size(), kMostOpenInlines); ++depth) {
      const size_t opening = open[open.size() - depth];
      if (lower_case(spans[opening].element) != lower_case(spans[i].element)) continue;
      partners[opening] = i;
      partners[i] = opening;
      open.resize(open.size() - depth);
      break;
    }
  }
  return partners;
}

// Whether only the tags from `first` to `last` keep two texts apart, as in "Name</th><th>Age".
bool separates(std::string_view line, const VerbatimSpan& first, const VerbatimSpan& last) {
  const char32_t before = last_character(line.substr(0, first.bytes.begin));
  const char32_t after = first_character(line.substr(last.bytes.end));
  const bool may_be_one_word = &first != &last && u_islower(after) != 0;
  return u_isUWhiteSpace(before) == 0 && before != '(' && !may_be_one_word &&
         (character_class(after).kind <= CharacterClass::Kind::kDigit ||
          (after == '<' && &first != &last));
}

SpanRole::Kind role_of_tag(std::string_view line, std::span<const VerbatimSpan> spans, size_t i,
                           bool has_partner) {
  using enum SpanRole::Kind;
  using Kind = VerbatimSpan::Kind;
  const VerbatimSpan& span = spans[i];
  if (is_block(span.element)) return kBreak;
  if (span.kind == Kind::kEmptyTag) {
    if (separates(line, span, span)) return kBreak;
    // <x id="1"/> is how XLIFF writes a variable.
    return span.element.empty() || is_listed(span.element, " img wbr ") ? kPoint : kStandIn;
  }
  if (span.kind == Kind::kClosingTag && i + 1 < spans.size() &&
      spans[i + 1].kind == Kind::kOpeningTag && spans[i + 1].bytes.begin == span.bytes.end &&
      separates(line, span, spans[i + 1])) {
    return kBreak;
  }
  return !has_partner ? kPoint : span.kind == Kind::kOpeningTag ? kOpens : kCloses;
}

}  // namespace

std::vector<SpanRole> roles_of(std::string_view line, std::span<const VerbatimSpan> spans) {
  using enum SpanRole::Kind;
  using Kind = VerbatimSpan::Kind;
  const std::vector partners = partners_of(spans);
  std::vector<SpanRole> roles;
  std::vector<size_t> open;  // the inline elements, as indices into `roles`
  for (size_t i = 0; i < spans.size(); ++i) {
    const VerbatimSpan& span = spans[i];
    const std::optional<size_t> partner = partners[i];
    SpanRole role{span.bytes, span.kind == Kind::kEmoji    ? kPoint
                              : span.kind == Kind::kEntity ? kEntity
                                                           : kStandIn};
    if (partner > i && is_untranslatable(slice(line, span.bytes), span.element)) {
      i = partner.value_or(i);
      role = {{span.bytes.begin, spans[i].bytes.end}, is_block(span.element) ? kBreak : kStandIn};
    } else if (span.is_tag()) {
      role.kind = role_of_tag(line, spans, i, partner.has_value());
    }
    // An element cannot reach over a break, so its own tags become breaks too.
    if ((role.kind == kOpens && open.size() == kMostOpenInlines) ||
        (role.kind == kCloses && open.empty())) {
      role.kind = kBreak;
    }
    for (; role.kind == kBreak && !open.empty(); open.pop_back()) roles[open.back()].kind = kBreak;
    if (role.kind == kOpens) open.push_back(roles.size());
    if (role.kind == kCloses) open.pop_back();
    roles.push_back(role);
  }
  return roles;
}

}  // namespace attend
