#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <set>
#include <string>
#include <vector>

#include "core/config/config.h"

namespace YAML {
class Node;
}

namespace attend {

// The shipped config whose settings the rules of train/auto/ complete.
inline constexpr std::string_view kAutoRecipe = "auto";

// The YAML text of each file in configs/, by name.
const std::map<std::string, std::string>& shipped_configs();

// Reads a YAML file or a shipped config, with all that it extends, and then applies `overrides`,
// each "key=value". Throws an InputError that names the file, line and key, or `their_origin` if
// the fault is in an override.
Config load_config(const std::string& file_or_name, const std::vector<std::string>& overrides = {},
                   const std::string& their_origin = "command line");

using SettingValues = std::map<std::string, std::string>;  // by key, as Setting::text() gives them

// The result of reading a command line's CONFIG, before any key=value override. The config need not
// be valid yet.
struct ConfigFiles {
  Config config;
  std::string recipe;    // the shipped config that CONFIG is or extends; may be empty
  SettingValues own;     // the settings that the user's own files set
  std::string own_file;  // CONFIG's absolute path; empty if CONFIG is a shipped config

  bool is_auto = false;                   // `recipe` is auto, or extends it
  std::set<std::string> fixed_by_recipe;  // the keys that shipped configs set on top of auto

  // The keys that auto's rules must leave alone: those of `fixed_by_recipe`, of `own`, and of these
  // "key=value" texts.
  std::set<std::string> keys_named_with(const std::vector<std::string>& overrides) const;
};

// `further` are "key=value" texts that count as one more file of the user's, as a sweep's do.
ConfigFiles load_config_files(const std::string& file_or_name,
                              const std::vector<std::string>& further = {});

// Applies "key=value" texts as one layer, and returns their keys. It does not check() the result.
std::set<std::string> apply_settings(const std::vector<std::string>& settings,
                                     const std::string& origin, Config& config);

SettingValues values_of(Config config);

// Turns a YAML map that is laid out like a config file into "key=value" texts.
std::vector<std::string> overrides_in(const YAML::Node& sections, const std::string& file);

// Every setting, in a form that load_config() reads back.
std::string to_yaml(Config config);

// As stored in a checkpoint's manifest: {"model": {"d_model": 512, ...}, ...}.
nlohmann::ordered_json config_to_json(Config config);
Config config_from_json(const nlohmann::ordered_json& json, const std::string& origin);

}  // namespace attend
