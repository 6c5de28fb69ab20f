#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <vector>

#include "core/base/errors.h"
#include "decode/translate_text.h"

namespace attend {

// What `attend translate` was told.
struct TranslationRequest {
  std::vector<std::string> models;
  std::string input = "-";
  std::string output = "-";
  std::string given;  // translations to score
  bool by_token = false;
  std::string tag;
  SearchOptions search;
  std::optional<double> length_ratio;
  TextOptions text;
  int64_t batch_tokens = 0;
  TrainConfig hardware;  // its device, precision and threads
};

// Loads the models and does the work, as one of the team. Returns kDone, or kInterrupted if
// `stop_requested` was set on any rank.
ExitStatus run_translation(const TranslationRequest& request, Team& team, at::Device device,
                           const std::atomic<bool>& stop_requested);

}  // namespace attend
