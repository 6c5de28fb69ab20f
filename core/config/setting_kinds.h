#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "core/base/utf8.h"
#include "core/config/settings.h"

// How each kind of value is parsed and written. Each function returns a Setting for `field`.
namespace attend::setting_kinds {

template <class T>
using Bound = std::type_identity_t<T>;

template <class T>
Setting number(const char* key, T& field, Bound<T> low, Bound<T> high, const char* help) {
  const auto set = [&field, low, high](std::string_view text) {
    const std::optional<double> value = parse_number(text);
    if (!value || !(*value >= low && *value <= high)) return false;
    if (std::is_integral_v<T> && *value != std::floor(*value)) return false;
    field = static_cast<T>(*value);
    return true;
  };
  const char* kind = std::is_integral_v<T> ? "a whole number" : "a number";
  return {key, fmt::format("{} from {} to {}", kind, low, high), help, set,
          [&field] { return fmt::to_string(field); }};
}

template <class T>
Setting number(const char* key, std::optional<T>& field, Bound<T> low, Bound<T> high,
               const char* help) {
  const auto set = [=, &field](std::string_view text) {
    T value{};
    const bool is_auto = lower_case(text) == "auto";
    if (!is_auto && !number(key, value, low, high, help).set(text)) return false;
    field = is_auto ? std::nullopt : std::optional(value);
    return true;
  };
  T unused{};
  return {key, "auto, or " + number(key, unused, low, high, help).expected, help, set,
          [&field] { return field ? fmt::to_string(*field) : "auto"; }};
}

// `names` are in the order of the enum's values.
template <class T>
Setting choice(const char* key, T& field, const std::vector<std::string>& names, const char* help) {
  const auto set = [&field, names](std::string_view text) {
    const auto name = std::ranges::find(names, lower_case(text));
    if (name != names.end()) field = static_cast<T>(name - names.begin());
    return name != names.end();
  };
  return {key, fmt::format("one of {}", fmt::join(names, ", ")), help, set,
          [&field, names] { return names[static_cast<size_t>(field)]; }};
}

// A choice whose first two names are "false" and "true". YAML 1.1 has more words for those.
template <class T>
Setting flag(const char* key, T& field, const char* help,
             const std::vector<std::string>& names = {"false", "true"}) {
  Setting setting = choice(key, field, names, help);
  setting.set = [set = setting.set](std::string_view text) {
    const std::string word = lower_case(text);
    return set(word == "yes" || word == "on"   ? "true"
               : word == "no" || word == "off" ? "false"
                                               : word);
  };
  return setting;
}

// A list of numbers from 0 to `high`. "auto" is the empty list.
Setting numbers(const char* key, std::vector<double>& field, double high, const char* help);
Setting name(const char* key, std::string& field, const char* expected, const char* help);
Setting names_of_parts(const char* key, std::vector<std::string>& field, const char* help);
Setting named_numbers(const char* key, NamedNumbers& field, const char* help);

}  // namespace attend::setting_kinds
