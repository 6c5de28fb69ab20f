#pragma once

#include <yaml-cpp/yaml.h>

#include <string>
#include <vector>

namespace attend {

inline constexpr size_t kMostYamlBytes = 256 << 10;

// The documents of a user's YAML file. Throws an InputError with the line if it is not valid, nests
// more than 16 deep, or has more than 10,000 values once its aliases are followed.
std::vector<YAML::Node> parse_yaml(std::string text, const std::string& file);

}  // namespace attend
