#include "core/config/setting_kinds.h"

#include <charconv>
#include <cstring>
#include <iterator>
#include <sstream>

namespace attend {

std::optional<double> parse_number(std::string_view written) {
  std::string text(written.starts_with('+') ? written.substr(1) : written);
  std::erase(text, '_');
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return {};
  return value;
}

namespace setting_kinds {

// "a,b" on the command line, or a YAML or JSON list.
static std::vector<std::string> items_of(std::string_view list) {
  std::string spaced(list);
  std::ranges::replace_if(spaced, [](char c) { return std::strchr(",[]\"", c) != nullptr; }, ' ');
  std::istringstream words(spaced);
  return {std::istream_iterator<std::string>(words), {}};
}

Setting numbers(const char* key, std::vector<double>& field, double high, const char* help) {
  const auto set = [&field, high](std::string_view text) {
    std::vector<double> values;
    for (const std::string& word : items_of(lower_case(text) == "auto" ? "" : text)) {
      const std::optional<double> value = parse_number(word);
      if (!value || !(*value >= 0 && *value <= high)) return false;
      values.push_back(*value);
    }
    field = values;
    return true;
  };
  return {key, fmt::format("auto, or a list of numbers from 0 to {}", high), help, set, [&field] {
            return field.empty() ? "auto" : fmt::format("[{}]", fmt::join(field, ", "));
          }};
}

// Letters, digits and `others`, which YAML and JSON take as they are.
static bool is_plain(std::string_view text, std::string_view others) {
  return !text.empty() && std::ranges::all_of(text, [&](unsigned char c) {
    return std::isalnum(c) != 0 || others.find(static_cast<char>(c)) != std::string_view::npos;
  });
}

Setting name(const char* key, std::string& field, const char* expected, const char* help) {
  const auto set = [&field](std::string_view text) {
    const bool is_name =
        is_plain(text, "-_.") && std::isalpha(text.front()) != 0 && lower_case(text) != "null";
    if (is_name) field = text;
    return is_name;
  };
  return {key, expected, help, set, [&field] { return field; }};
}

Setting names_of_parts(const char* key, std::vector<std::string>& field, const char* help) {
  const auto set = [&field](std::string_view text) {
    const std::vector<std::string> items = items_of(lower_case(text) == "none" ? "" : text);
    const bool are_names =
        std::ranges::all_of(items, [](const std::string& item) { return is_plain(item, "_.*"); });
    if (are_names) field = items;
    return are_names;
  };
  return {key, "none, or a list such as embedding,encoder.layers.0", help, set, [&field] {
            return field.empty() ? "none" : fmt::format(R"(["{}"])", fmt::join(field, R"(", ")"));
          }};
}

Setting named_numbers(const char* key, NamedNumbers& field, const char* help) {
  const auto set = [&field](std::string_view text) {
    NamedNumbers items;
    for (const std::string& item : items_of(lower_case(text) == "none" ? "" : text)) {
      const std::string name = item.substr(0, item.find(':'));
      const std::optional<double> value = parse_number(item.substr(item.find(':') + 1));
      if (name == item || !is_plain(name, "_") || !value || !std::isfinite(*value)) return false;
      items.emplace_back(name, *value);
    }
    field = items;
    return true;
  };
  const auto text = [&field] {
    std::vector<std::string> items;
    for (const auto& [name, value] : field) items.push_back(fmt::format(R"("{}:{}")", name, value));
    return field.empty() ? "none" : fmt::format("[{}]", fmt::join(items, ", "));
  };
  return {key, "none, or a list of NAME:NUMBER", help, set, text};
}

}  // namespace setting_kinds
}  // namespace attend
