#include "core/base/errors.h"
#include "model/kernels/kernels.h"

namespace attend::kernels {

const Kernels& cuda_kernels() {
  throw Error("a CPU build has no CUDA kernels");
}

std::string why_cuda_kernels_do_not_load() {
  return "a CPU build has no CUDA kernels";
}

}  // namespace attend::kernels
