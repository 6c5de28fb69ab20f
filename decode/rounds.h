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

// The work of `attend translate` on a text: translating it, or scoring given translations. Only
// rank 0 calls skip(), read() and format(), and all ranks call decode(). A task opens no file
// before it reads, so every rank can construct one.
class TextTask {
 public:
  virtual ~TextTask() = default;

  virtual const char* activity() const = 0;  // "Translating"
  // Reads past `lines` lines, or to the end, and returns their InputPosition::hash.
  virtual uint64_t skip(int64_t lines) = 0;
  // Reads the next window. `begin` is where the last one ended.
  virtual Window read(const InputPosition& begin) = 0;
  // Returns the hypotheses of each segment of the window.
  virtual std::vector<Hypotheses> decode(const Window& window,
                                         const BatchControl& control) const = 0;
  // Returns the window's output text.
  virtual std::string format(const Window& window, std::span<const Hypotheses> results) const = 0;
};

// Does the task in rounds: rank 0 reads a window for every two ranks, all ranks decode their share
// of the batches, and rank 0 writes. `output` is null on the other ranks. Returns false if
// `stop_requested` was set on any rank before the end.
bool run_in_rounds(TextTask& task, TranslationRanks& ranks, TextOutput* output,
                   const std::atomic<bool>& stop_requested);

}  // namespace attend
