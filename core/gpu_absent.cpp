#include "core/errors.h"
#include "core/gpu.h"

namespace attend::gpu {

bool is_built_in() {
  return false;
}

int count() {
  return 0;
}

Card card(int index) {
  throw Error("a CPU build has no GPU {}", index);
}

void use(int index) {
  card(index);
}

}  // namespace attend::gpu
