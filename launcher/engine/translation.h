#pragma once

#include <atomic>

#include "core/base/errors.h"
#include "decode/translate_text.h"
#include "launcher/engine_commands.h"

namespace attend {

// Loads the models, and translates or scores the input as one of `ranks`. Returns kDone, or
// kInterrupted if `stop_requested` was set on any rank.
ExitStatus run_translation(const TranslationRequest& request, TranslationRanks& ranks,
                           at::Device device, const std::atomic<bool>& stop_requested);

}  // namespace attend
