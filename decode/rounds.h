#pragma once

#include <atomic>
#include <span>
#include <string>
#include <vector>

#include "decode/text_output.h"
#include "decode/translation_ranks.h"
#include "decode/translator.h"
#include "decode/window.h"

namespace attend {

// Translating a text, or scoring one. Only rank 0 reads and formats. A task opens no file before
// it reads, so all ranks can have one.
class TextTask {
 public:
  virtual ~TextTask() = default;

  virtual const char* activity() const = 0;  // "Translating"
  // Reads so many lines, or all there are, and returns InputPosition's hash of them.
  virtual uint64_t skip(int64_t lines) = 0;
  virtual Window read(const InputPosition& begin) = 0;
  virtual std::vector<Hypotheses> decode(const Window& window,
                                         const BatchControl& control) const = 0;
  virtual std::string format(const Window& window, std::span<const Hypotheses> results) const = 0;
};

// Does the task in rounds: rank 0 reads a window for every two ranks, all decode their share of the
// batches, and rank 0 writes. Only it has an `output`. Returns false if `stop_requested` was set on
// any rank before the end.
bool run_in_rounds(TextTask& task, TranslationRanks& ranks, TextOutput* output,
                   const std::atomic<bool>& stop_requested);

}  // namespace attend
