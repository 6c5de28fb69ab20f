#include "core/errors.h"
#include "model/kernels/kernels.h"

namespace attend::kernels {

const Kernels& cuda_kernels() {
  throw Error("a CPU build has no CUDA kernels");
}

}  // namespace attend::kernels
