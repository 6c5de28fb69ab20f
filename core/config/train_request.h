#pragma once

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
};

}  // namespace attend
