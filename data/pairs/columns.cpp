#include "data/pairs/columns.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <vector>

#include "core/base/errors.h"
#include "core/base/utf8.h"
#include "data/text/characters.h"

namespace attend {
namespace {

std::optional<int64_t> whole_number(std::string_view text) {
  int64_t number = 0;
  if (text.starts_with('+')) text.remove_prefix(1);
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number)
                                                                  : std::nullopt;
}

std::string comparable(std::string_view name) {
  std::string folded(trimmed(lower_case(name)));
  std::ranges::replace(folded, '_', '-');
  return folded;
}

// Whether `narrow` is `broad`, or `broad` with a script or region: "zh-hans-cn" is a variety of
// "zh-hans" and of "zh". But "source-id" is none of "source", nor "en-notes" of "en".
bool is_variety_of(std::string_view narrow, std::string_view broad) {
  const size_t language_letters = std::min(broad.find('-'), broad.size());
  if (language_letters > 3 || !narrow.starts_with(broad)) return false;
  narrow.remove_prefix(broad.size());
  while (narrow.starts_with('-')) {
    const size_t end = std::min(narrow.find('-', 1), narrow.size());
    const std::string_view subtag = narrow.substr(1, end - 1);
    const bool is_region = subtag.size() == 2 || (subtag.size() == 3 && whole_number(subtag));
    if (!is_region && !is_script_code(subtag)) return false;
    // In a header these stand for a number, and not for Indonesia, Norway or Nauru.
    const bool is_at_home = broad == subtag || (subtag == "no" && (broad == "nb" || broad == "nn"));
    if ((subtag == "id" || subtag == "no" || subtag == "nr") && !is_at_home) return false;
    narrow.remove_prefix(end);
  }
  return narrow.empty();
}

}  // namespace

Columns Columns::parse(const std::string& text) {
  if (text.empty()) return {};
  const size_t comma = std::min(text.find(','), text.size() - 1);
  const BothSides<std::string> names{std::string(trimmed(text.substr(0, comma))),
                                     std::string(trimmed(text.substr(comma + 1)))};
  const std::optional source = whole_number(names.source);
  const std::optional target = whole_number(names.target);
  if (source >= 1 && target >= 1) return {.numbers = {{*source, *target}}};
  if (source || target || names.source.empty() || names.target.empty() ||
      std::ranges::count(text, ',') != 1 || comparable(names.source) == comparable(names.target)) {
    throw InputError(
        "--columns is '{}', but must be two numbers from 1, such as 1,2, or two names, such as "
        "en,de",
        text);
  }
  return {.names = names};
}

std::optional<size_t> find_column(std::span<const std::string> names, std::string_view wanted,
                                  const std::string& file) {
  const std::string sought = comparable(wanted);
  std::vector<size_t> equal;
  std::vector<size_t> related;
  for (size_t i = 0; i < names.size(); ++i) {
    const std::string name = comparable(names[i]);
    if (name == sought) equal.push_back(i);
    if (is_variety_of(name, sought) || is_variety_of(sought, name)) related.push_back(i);
  }
  const std::vector<size_t>& best = equal.empty() ? related : equal;
  if (best.size() > 1) {
    throw InputError("in {}, {:?} could be {:?} or {:?}: say which in --columns", file, wanted,
                     names[best[0]], names[best[1]]);
  }
  return best.empty() ? std::nullopt : std::optional(best.front());
}

std::optional<BothSides<size_t>> find_columns(std::span<const std::string> names,
                                              const BothSides<std::string>& wanted,
                                              const std::string& file) {
  const std::optional<size_t> source = find_column(names, wanted.source, file);
  const std::optional<size_t> target = find_column(names, wanted.target, file);
  if (!source || !target || source == target) return {};
  return {{*source, *target}};
}

void refuse_columns(const Columns& columns, std::span<const std::string> found,
                    std::string_view what, const std::string& file) {
  constexpr size_t kMostNames = 20;
  constexpr size_t kMostBytes = 40;
  std::vector<std::string> shown;
  for (const std::string& name : found.first(std::min(found.size(), kMostNames))) {
    shown.push_back(fmt::format("{:?}", utf8_prefix(name, kMostBytes)));
  }
  const std::string list = shown.empty() ? "none" : fmt::to_string(fmt::join(shown, ", "));
  if (!columns.names) {
    throw InputError(
        "{} begins with the {}s {}: name the source's and the target's, as in --columns en,de",
        file, what, list);
  }
  throw InputError("{} lacks the {}s {:?} and {:?} that --columns names: it begins with {}", file,
                   what, columns.names->source, columns.names->target, list);
}

}  // namespace attend
