#pragma once

#include <cstdint>
#include <string>

// The GPUs of this host. CMake picks gpu_cuda.cpp or gpu_absent.cpp.
namespace attend::gpu {

struct Card {
  std::string name;
  int64_t memory_bytes;
  bool has_bf16;
};

bool is_built_in();
int count();  // that this process can see
Card card(int index);

// Makes it this thread's GPU, with a stream of our own: the default one cannot be captured in a
// graph, and would keep step with every other.
void use(int index);

}  // namespace attend::gpu
