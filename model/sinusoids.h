#pragma once

#include <ATen/core/Tensor.h>

#include <mutex>
#include <vector>

namespace attend {

// The paper's position encodings, for sentences of any length.
class Sinusoids {
 public:
  explicit Sinusoids(int64_t d_model) : d_model_(d_model) {}

  // fp32 [at least `positions`, d_model].
  at::Tensor table(int64_t positions, at::Device device);

 private:
  int64_t d_model_;
  std::mutex mutex_;                // several threads may be translating
  std::vector<at::Tensor> tables_;  // outgrown ones stay, since a CUDA graph may still read them
};

}  // namespace attend
