#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/guard.h"
#include "data/pairs/pair_reader.h"

namespace attend {

// What `attend filter` is to do. The command line fills this in before LibTorch is loaded.
struct FilterOptions {
  ParallelFiles input;
  std::vector<std::string> output;      // a file for each side, one for both, or none
  std::string scores;                   // a file for the score of each pair; may be empty
  std::vector<std::string> models;      // of either direction
  std::string tag;                      // for those models that need one
  std::optional<double> share_to_keep;  // of all pairs; unset leaves it to the threshold
  bool keeps_noise = false;             // the rules drop nothing, and the classifier judges all
  Guard guard;

  std::vector<std::string> files_to_write() const {
    std::vector<std::string> files = output;
    if (!scores.empty()) files.push_back(scores);
    return files;
  }
};

}  // namespace attend
