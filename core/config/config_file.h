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

// The YAML text of each file in configs/, by name.
const std::map<std::string, std::string>& shipped_configs();

// Reads a YAML file or a shipped config, with all that it extends, and then applies `overrides`,
// each "key=value". Throws an InputError that names the file, line and key.
Config load_config(const std::string& file_or_name, const std::vector<std::string>& overrides = {},
                   const std::string& their_origin = "command line");

struct ConfigAndKeys {
  Config config;
  std::set<std::string> in_own_files;  // the keys that files set, but for the shipped ones
  std::set<std::string> in_overrides;
};

// The same, with what the user has set where.
ConfigAndKeys load_config_and_keys(const std::string& file_or_name,
                                   const std::vector<std::string>& overrides,
                                   const std::string& their_origin = "command line");

// A YAML map that is laid out like a config file, as "key=value" texts.
std::vector<std::string> overrides_in(const YAML::Node& sections, const std::string& file);

// Every setting, in a form that load_config() reads back.
std::string to_yaml(Config config);

// As stored in a checkpoint's manifest: {"model": {"d_model": 512, ...}, ...}.
nlohmann::ordered_json config_to_json(Config config);
Config config_from_json(const nlohmann::ordered_json& json, const std::string& origin);

}  // namespace attend
