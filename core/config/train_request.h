#pragma once

#include <optional>
#include <string>
#include <vector>

namespace attend {

// What `attend train` was told.
struct TrainRequest {
  std::string config;
  std::vector<std::string> overrides;
  std::string data;
  std::string out;
  std::string init;
  // From attend sweep: the "key=value" texts of its file, which count as part of `config`.
  std::optional<std::vector<std::string>> variation;
};

}  // namespace attend
