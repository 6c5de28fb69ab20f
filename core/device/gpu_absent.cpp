#include "core/base/errors.h"
#include "core/device/gpu.h"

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

std::string why_there_is_none() {
  refuse();
}

std::string cure_for(const Card& /*card*/) {
  refuse();
}

double seconds_of(const std::function<void()>& /*work*/) {
  refuse();
}

void use(int /*index*/) {
  refuse();
}

void clear(void* /*memory*/, int64_t /*bytes*/) {
  refuse();
}

void finish_queued_work() {
  refuse();
}

void set_profiling(bool /*on*/) {}

int64_t peak_memory_bytes(int /*index*/) {
  refuse();
}

void forget_peak_memory(int /*index*/) {
  refuse();
}

int64_t release_cached_memory() {
  refuse();
}

bool loads_kernels_while_capturing() {
  refuse();
}

Graph::Graph(GraphMemory& /*memory*/) {
  refuse();
}

void Graph::end_capture() {
  refuse();
}

void Graph::replay() {
  refuse();
}

}  // namespace attend::gpu
