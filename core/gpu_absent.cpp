#include "core/errors.h"
#include "core/gpu.h"

namespace attend::gpu {

bool is_built_in() {
  return false;
}

int count() {
  return 0;
}

[[noreturn]] static void refuse() {
  throw Error("this attend was built without CUDA");
}

Card card(int /*index*/) {
  refuse();
}

void use(int /*index*/) {
  refuse();
}

void finish_queued_work() {
  refuse();
}

int64_t peak_memory_bytes(int /*index*/) {
  refuse();
}

void forget_peak_memory(int /*index*/) {
  refuse();
}

void release_cached_memory() {
  refuse();
}

Graph::Graph(GraphMemory& /*memory*/) {
  refuse();
}

void Graph::end_recording() {
  refuse();
}

void Graph::replay() {
  refuse();
}

}  // namespace attend::gpu
