#include "core/config/sweep_file.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/base/files.h"
#include "core/base/json_file.h"
#include "core/config/config_file.h"
#include "core/config/yaml_file.h"

namespace attend {
namespace {

constexpr FileFormat kSweepFormat{"attend-sweep", 1};

// Adds a part of the file that is laid out like a config.
void add_settings(const YAML::Node& part, const fs::path& file, Variation& variation) {
  constexpr std::string_view kExtends = "extends=";
  if (!part || part.IsNull()) return;
  if (!part.IsMap()) {
    throw InputError("{}, line {}: expected settings, such as {{model.heads: 4}}", file,
                     part.Mark().line + 1);
  }
  for (const std::string& setting : overrides_in(part, file)) {
    if (!setting.starts_with(kExtends)) {
      variation.settings.push_back(setting);
      continue;
    }
    const std::string config = setting.substr(kExtends.size());
    variation.config = shipped_configs().contains(config)
                           ? config
                           : fs::absolute(file.parent_path() / config).string();
  }
}

YAML::Node read_sweep(const std::string& name) {
  const auto shipped = shipped_sweeps().find(name);
  if (shipped == shipped_sweeps().end() && !fs::exists(name)) {
    throw InputError("the sweep '{}' is neither a file nor one of the shipped {}", name,
                     fmt::join(shipped_sweeps() | std::views::keys, ", "));
  }
  const std::vector<YAML::Node> documents = parse_yaml(
      shipped != shipped_sweeps().end() ? shipped->second : read_file(name, kMostYamlBytes), name);
  const YAML::Node root = documents.size() == 1 ? documents.front() : YAML::Node();
  if (!root.IsMap() || !root["variations"] || !root["variations"].IsMap() ||
      root["variations"].size() == 0) {
    throw InputError(
        "{} needs 'variations:', with a line such as 'one-head: {{model.heads: 1}}' for each run",
        name);
  }
  for (const auto& entry : root) {
    const std::string key = entry.first.Scalar();
    if (key == "format_version") kSweepFormat.check_version(name, entry.second.as<int>(0));
    if (key == "format_version" || key == "common" || key == "variations") continue;
    throw InputError("{}, line {}: '{}' is neither common nor variations", name,
                     entry.first.Mark().line + 1, key);
  }
  return root;
}

}  // namespace

std::vector<Variation> load_sweep(const std::string& file_or_name,
                                  const std::vector<std::string>& overrides) {
  const YAML::Node root = read_sweep(file_or_name);
  std::vector<Variation> variations;
  for (const auto& entry : root["variations"]) {
    Variation variation{.name = entry.first.Scalar(), .config = "base"};
    const std::string& name = variation.name;
    const bool is_folder_name = !name.empty() && name[0] != '.' &&
                                name.find_first_of(std::string_view("/\0", 2)) == std::string::npos;
    if (!is_folder_name || std::ranges::count(variations, name, &Variation::name) > 0) {
      throw InputError("{}, line {}: '{}' must be a name for a folder, and differ from the others",
                       file_or_name, entry.first.Mark().line + 1, name);
    }
    add_settings(root["common"], file_or_name, variation);
    add_settings(entry.second, file_or_name, variation);
    const std::string origin = fmt::format("{}, variation '{}'", file_or_name, name);
    try {
      Config config = load_config_files(variation.config).config;
      apply_settings(variation.settings, origin, config);
      apply_settings(overrides, origin, config);
      check(config);
    } catch (const InputError& error) {
      const std::string_view message = error.what();
      if (message.starts_with(file_or_name)) throw;
      throw InputError("{}: {}", origin, message);
    }
    variations.push_back(std::move(variation));
  }
  return variations;
}

}  // namespace attend
