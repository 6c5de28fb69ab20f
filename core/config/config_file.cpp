#include "core/config/config_file.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <ranges>

#include "core/base/errors.h"
#include "core/base/files.h"
#include "core/base/json_file.h"
#include "core/config/settings.h"
#include "core/config/yaml_file.h"

namespace attend {
namespace {

constexpr FileFormat kConfigFormat{"attend-config", 1};

struct Assignment {
  std::string key;
  std::string value;
  std::string origin;  // "my.yaml, line 3"
};

// What one file, or the command line, sets.
using Layer = std::vector<Assignment>;

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t replace = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replace, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

std::string_view section_of(std::string_view key) {
  return key.substr(0, key.find('.'));
}

std::string_view name_of(std::string_view key) {
  return key.substr(key.find('.') + 1);
}

// The name weighs more than the section, so that `train.dropout` leads to `model.dropout`.
std::string nearest_key(std::string_view key, const std::vector<Setting>& settings) {
  return std::ranges::min(settings, {},
                          [&](const Setting& setting) {
                            const std::string_view name = name_of(setting.key);
                            const bool is_part = name.find(name_of(key)) != std::string_view::npos;
                            const size_t distance = edit_distance(name_of(key), name);
                            return std::pair(is_part ? std::min<size_t>(distance, 2) : distance,
                                             edit_distance(key, setting.key));
                          })
      .key;
}

void apply_layer(const Layer& layer, Config& config) {
  const std::vector<Setting> settings = settings_of(config);
  const auto setting = [&](std::string_view key) {
    return std::ranges::find(settings, key, &Setting::key);
  };
  for (const auto& [key, value, origin] : layer) {
    if (setting(key) == settings.end()) {
      throw InputError("{}: there is no setting '{}'. Did you mean '{}'?", origin, key,
                       nearest_key(key, settings));
    }
    if (!setting(key)->set(value)) {
      throw InputError("{}: {} is '{}', but must be {}", origin, key, value,
                       setting(key)->expected);
    }
  }
  const auto sets = [&](std::string_view key) {
    return std::ranges::find(layer, key, &Assignment::key) != layer.end();
  };
  for (const auto& [first, second, lifted] : kAlternatives) {
    for (const auto& [key, other] : {std::pair(first, second), std::pair(second, first)}) {
      if (sets(key) && !sets(other) && setting(key)->text() != lifted) setting(other)->set(lifted);
    }
  }
}

bool is_section(std::string_view name) {
  Config any;
  return std::ranges::any_of(
      settings_of(any), [&](const Setting& setting) { return section_of(setting.key) == name; });
}

bool is_plain_list(const YAML::Node& node) {
  return node.IsSequence() && std::all_of(node.begin(), node.end(),
                                          [](const YAML::Node& item) { return item.IsScalar(); });
}

std::string text_of(const YAML::Node& value) {
  if (value.IsScalar()) return value.Scalar();
  return fmt::format("[{}]", fmt::join(value.as<std::vector<std::string>>(), ", "));
}

// A section's keys may be nested, or written out as `train.steps: 5`.
void flatten(const YAML::Node& map, const std::string& prefix, const std::string& file,
             Layer& layer) {
  for (const auto& entry : map) {
    const std::string key = prefix + entry.first.Scalar();
    const std::string origin = fmt::format("{}, line {}", file, entry.first.Mark().line + 1);
    if (entry.second.IsMap() && prefix.empty()) {
      flatten(entry.second, key + ".", file, layer);
    } else if (entry.second.IsScalar() || is_plain_list(entry.second)) {
      if (std::ranges::find(layer, key, &Assignment::key) != layer.end()) {
        throw InputError("{}: {} is set twice: remove one", origin, key);
      }
      layer.push_back({key, text_of(entry.second), origin});
    } else if (!entry.second.IsNull() || !is_section(key)) {
      throw InputError("{}: {} needs one plain value", origin, key);
    }
  }
}

Layer parse_layer(const std::string& text, const std::string& file) {
  Layer layer;
  for (const YAML::Node& document : parse_yaml(text, file)) {
    if (!document.IsMap() && !document.IsNull()) {
      throw InputError("{}: expected sections such as 'model:' with 'key: value' lines", file);
    }
    flatten(document, "", file, layer);
  }
  return layer;
}

std::optional<Assignment> take(Layer& layer, std::string_view key) {
  const auto found = std::ranges::find(layer, key, &Assignment::key);
  if (found == layer.end()) return {};
  Assignment taken = *found;
  layer.erase(found);
  return taken;
}

// A shipped name means the shipped config wherever one stands; write ./tiny for a file so named.
void apply_file(const std::string& name, const fs::path& folder, int depth, ConfigFiles& files) {
  constexpr int kDeepestChain = 32;
  const auto shipped = shipped_configs().find(name);
  const bool is_shipped = shipped != shipped_configs().end();
  const fs::path file = is_shipped ? fs::path(name) : folder / name;
  if (std::error_code unreachable; !is_shipped && !fs::exists(file, unreachable)) {
    throw InputError("the config {} is neither a file nor one of the shipped {}", file,
                     fmt::join(shipped_configs() | std::views::keys, ", "));
  }
  Layer layer =
      parse_layer(is_shipped ? shipped->second : read_file(file, kMostYamlBytes), file.string());
  if (layer.empty()) {
    throw InputError("{} sets nothing. For the defaults, write 'extends: base'", file);
  }
  if (const auto version = take(layer, "format_version")) {
    int number = 0;
    YAML::convert<int>::decode(YAML::Node(version->value), number);
    kConfigFormat.check_version(file, number);
  }
  if (const auto parent = take(layer, "extends")) {
    if (depth == kDeepestChain) throw InputError("{}: 'extends' goes in a circle", parent->origin);
    apply_file(parent->value, file.parent_path(), depth + 1, files);
  }
  apply_layer(layer, files.config);
  if (is_shipped) {
    files.recipe = name;
    if (files.is_auto) {
      for (const Assignment& assignment : layer) files.fixed_by_recipe.insert(assignment.key);
    }
    files.is_auto |= name == kAutoRecipe;
    return;
  }
  files.own_file = fs::absolute(file).lexically_normal();
  for (const Assignment& assignment : layer) files.own.try_emplace(assignment.key);
}

}  // namespace

std::set<std::string> ConfigFiles::keys_named_with(
    const std::vector<std::string>& overrides) const {
  std::set<std::string> keys = fixed_by_recipe;
  for (const auto& [key, value] : own) keys.insert(key);
  for (const std::string& text : overrides) keys.insert(text.substr(0, text.find('=')));
  return keys;
}

ConfigFiles load_config_files(const std::string& file_or_name,
                              const std::vector<std::string>& further) {
  ConfigFiles files;
  apply_file(file_or_name, "", 0, files);
  for (const std::string& key : apply_settings(further, "the sweep", files.config))
    files.own.try_emplace(key);
  const SettingValues values = values_of(files.config);
  for (auto& [key, value] : files.own) value = values.at(key);
  return files;
}

std::set<std::string> apply_settings(const std::vector<std::string>& settings,
                                     const std::string& origin, Config& config) {
  Layer layer;
  std::set<std::string> keys;
  for (const std::string& text : settings) {
    const size_t equals = text.find('=');
    if (equals == std::string::npos) {
      throw InputError("'{}' is not a setting: write key=value, as in train.steps=1000", text);
    }
    layer.push_back({text.substr(0, equals), text.substr(equals + 1), origin});
    keys.insert(layer.back().key);
  }
  apply_layer(layer, config);
  return keys;
}

SettingValues values_of(Config config) {
  SettingValues values;
  for (const Setting& setting : settings_of(config)) values[setting.key] = setting.text();
  return values;
}

Config load_config(const std::string& file_or_name, const std::vector<std::string>& overrides,
                   const std::string& their_origin) {
  Config config = load_config_files(file_or_name).config;
  apply_settings(overrides, their_origin, config);
  check(config);
  return config;
}

std::vector<std::string> overrides_in(const YAML::Node& sections, const std::string& file) {
  Layer layer;
  flatten(sections, "", file, layer);
  std::vector<std::string> overrides;
  overrides.reserve(layer.size());
  for (const auto& [key, value, origin] : layer) overrides.push_back(key + "=" + value);
  return overrides;
}

std::string to_yaml(Config config) {
  std::string yaml = fmt::format("format_version: {}\n", kConfigFormat.version);
  std::string section;
  for (const Setting& setting : settings_of(config)) {
    if (section != section_of(setting.key)) {
      section = section_of(setting.key);
      yaml += fmt::format("{}:\n", section);
    }
    std::string value = setting.text();
    // YAML 1.1 readers, PyYAML among them, take 1e-09 for a string and 1.0e-09 for a number.
    if (const size_t e = value.find("e-"); e == 1 && parse_number(value)) value.insert(e, ".0");
    yaml += fmt::format("  {}: {}\n", name_of(setting.key), value);
  }
  return yaml;
}

Json config_to_json(Config config) {
  Json json;
  for (const Setting& setting : settings_of(config)) {
    const Json literal = Json::parse(setting.text(), nullptr, /*allow_exceptions=*/false);
    json[section_of(setting.key)][name_of(setting.key)] =
        literal.is_discarded() ? Json(setting.text()) : literal;
  }
  return json;
}

Config config_from_json(const Json& json, const std::string& origin) {
  Layer layer;
  for (const auto& [section, values] : json.items()) {
    for (const auto& [name, value] : values.items()) {
      layer.push_back({section + "." + name,
                       value.is_string() ? value.get<std::string>() : value.dump(), origin});
    }
  }
  Config config;
  apply_layer(layer, config);
  check(config);
  return config;
}

}  // namespace attend
