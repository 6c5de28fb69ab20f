#include "tests/simulator/kernels/kernel_table.h"

#include <map>

#include "core/device/cuda_calls.h"

namespace simulator {

static std::map<std::string, HostKernel>& table() {
  static std::map<std::string, HostKernel> kernels;
  return kernels;
}

const HostKernel& add_kernel(const char* mangled, HostKernel kernel) {
  const auto [entry, is_new] = table().emplace(short_kernel_name(mangled), kernel);
  if (!is_new) std::abort();  // two kernels of one name
  return entry->second;
}

const HostKernel* find_host_kernel(const char* short_name) {
  const auto found = table().find(short_name);
  return found == table().end() ? nullptr : &found->second;
}

}  // namespace simulator

// What the launching code needs of core/. Nothing that it calls here can fail.

void attend::check_cuda(cudaError_t /*result*/) {}

std::string attend::describe_cuda_error(cudaError_t /*error*/) {
  return "";
}

cudaStream_t attend::current_cuda_stream() {
  return nullptr;
}
