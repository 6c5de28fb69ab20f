#pragma once

#include <map>
#include <string>
#include <vector>

namespace attend {

// One run of a sweep, as `attend train` would be told it.
struct Variation {
  std::string name;                   // also the name of the run's folder
  std::string config;                 // the name of a shipped config, or a path
  std::vector<std::string> settings;  // "key=value", from the sweep's file
};

// From a YAML file or a shipped sweep. Throws an InputError unless each variation, with `overrides`
// on top, is a valid config.
std::vector<Variation> load_sweep(const std::string& file_or_name,
                                  const std::vector<std::string>& overrides);

// The YAML text of each file in configs/sweeps/, by name.
const std::map<std::string, std::string>& shipped_sweeps();

}  // namespace attend
