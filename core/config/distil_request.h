#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/guard.h"

namespace attend {

// What `attend distil` was told of the teaching. The rest of its options are a TrainRequest.
struct DistilRequest {
  std::vector<std::string> teachers;  // several are an ensemble
  std::vector<std::string> texts;     // files of further sources, without translations
  std::optional<int64_t> splices;     // new sources for each of the data; see suitable_splices()
  int64_t beam = 8;
  std::string tag;     // as for attend translate
  std::string prefix;  // likewise
  Guard guard;
};

}  // namespace attend
