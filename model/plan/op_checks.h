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

// Holds each fused op against its reference. The tests do, and so does a GPU run as it starts.
namespace attend {

// Sizes to try an op at. The values follow from the seed.
struct OpTestCase {
  ModelConfig model;
  int64_t vocabulary_size;
  PackedBatch batch;
  at::Device device = at::kCPU;
  at::ScalarType dtype = at::kFloat;
  uint64_t seed = 0;
  bool trains = true;  // else the model only translates

  // The most that OpCheck::difference may be, given the rounding of `dtype`. A GPU's attention
  // makes its fp32 GEMMs of three TF32 ones.
  double tolerance() const {
    if (dtype == at::kFloat) return device.is_cuda() ? 5e-4 : 1e-4;
    return dtype == at::kHalf ? 1e-2 : 3e-2;
  }
};

// Random tokens, in sentences of 1 to `longest` of them; the first pair has only its </s>.
PackedBatch random_batch(Random& random, int64_t sentences, int64_t longest,
                         int64_t vocabulary_size);

// The largest error of any element, relative to the largest element of its `expected` tensor.
// Infinite if anything is NaN.
double largest_difference(std::span<const at::Tensor> found, std::span<const at::Tensor> expected);

struct OpCheck {
  std::string_view name;
  // Runs the op forward and backward, and returns all its results and gradients.
  std::vector<at::Tensor> (*run)(const kernels::Kernels&, const OpTestCase&);
  // Whether anything but the reference would run.
  bool (*is_fused)(const kernels::Kernels&, const OpTestCase&);
  // Removes the op from a set of kernels, so that the reference runs in its place.
  void (*switch_off)(kernels::Kernels&);
  bool is_for_training_only = false;

  double difference(const kernels::Kernels& kernels, const OpTestCase& test) const;
};

std::span<const OpCheck> all_op_checks();

}  // namespace attend
