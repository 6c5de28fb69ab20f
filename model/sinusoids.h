#pragma once

#include <ATen/core/Tensor.h>

#include <mutex>
#include <vector>

#include "core/config/config.h"

namespace attend {

// The paper's position encodings, for sentences of any length.
class Sinusoids {
 public:
  // `kind` chooses the variant. Marian and fairseq spread the wavelengths a little wider than the
  // paper, so that the last is 2π · 10000. fairseq also counts positions from 2. kNone gives
  // a table of zeros.
  explicit Sinusoids(int64_t d_model, Positions kind = Positions::kSinusoidal)
      : d_model_(d_model), kind_(kind) {}

  // Returns fp32 [at least `positions`, d_model], with sines in the even channels and cosines in
  // the odd ones. The table is cached, so every call must name the same device.
  at::Tensor table(int64_t positions, at::Device device);

 private:
  int64_t d_model_;
  Positions kind_;
  std::mutex mutex_;                // several threads may be translating
  std::vector<at::Tensor> tables_;  // outgrown tables stay, since a CUDA graph may read them
};

}  // namespace attend
