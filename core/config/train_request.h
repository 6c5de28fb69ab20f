#pragma once

#include <optional>
#include <string>
#include <vector>

namespace attend {

// What `attend train` was told.
struct TrainRequest {
  std::string config;                  // the name of a shipped config, or a path
  std::vector<std::string> overrides;  // each "key=value"
  std::string data;                    // the folder of prepared data
  std::string out;                     // the run's folder
  std::string init;     // a model that gives a new run its shape and weights; may be empty
  std::string teacher;  // from attend distil: the model whose embeddings a new run starts from
  double seconds_of_teaching = 0;  // from attend distil: they count for train.time_limit_minutes
  // From attend sweep: the "key=value" texts of its file, which count as part of `config`.
  std::optional<std::vector<std::string>> variation;
};

}  // namespace attend
