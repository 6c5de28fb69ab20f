#pragma once

#include <c10/core/Device.h>
#include <c10/core/ScalarType.h>

#include <span>
#include <string_view>
#include <vector>

#include "core/base/random.h"
#include "core/config/config.h"
#include "core/packed_batch.h"
#include "model/kernels/kernels.h"

namespace at {
class Tensor;
}

// Compares each fused op with its reference. The tests use this, and so does a GPU run's
// self-check.
namespace attend {

// The sizes, device and type at which to test an op. The input values are drawn from `seed`.
struct OpTestCase {
  ModelConfig model;
  int64_t vocabulary_size;
  PackedBatch batch;
  at::Device device = at::kCPU;
  at::ScalarType dtype = at::kFloat;
  uint64_t seed = 0;
  bool trains = true;  // false for a model that only translates

  // The largest OpCheck::difference() that passes, given the rounding of `dtype`. fp32 gets more
  // room on a GPU, where attention builds each fp32 GEMM from three TF32 GEMMs.
  double tolerance() const {
    if (dtype == at::kFloat) return device.is_cuda() ? 5e-4 : 1e-4;
    return dtype == at::kHalf ? 1e-2 : 3e-2;
  }
};

// Returns pairs of random sentences with 1 to `longest` tokens. The first pair has only </s>.
PackedBatch random_batch(Random& random, int64_t sentences, int64_t longest,
                         int64_t vocabulary_size);

// The largest error of any element, relative to the largest element of its `expected` tensor.
// Infinite if anything is NaN.
double largest_difference(std::span<const at::Tensor> found, std::span<const at::Tensor> expected);

struct OpCheck {
  std::string_view name;
  // Runs the op forward and backward, and returns all its results and gradients.
  std::vector<at::Tensor> (*run)(const kernels::Kernels&, const OpTestCase&);
  // Whether the op would use a kernel in this case. If not, there is nothing to check.
  bool (*is_fused)(const kernels::Kernels&, const OpTestCase&);
  // Removes the op from a set of kernels, so that the reference runs in its place.
  void (*switch_off)(kernels::Kernels&);
  bool is_for_training_only = false;

  // Runs the op with `kernels` and as its reference, and returns their largest_difference().
  double difference(const kernels::Kernels& kernels, const OpTestCase& test) const;
};

std::span<const OpCheck> all_op_checks();

}  // namespace attend
