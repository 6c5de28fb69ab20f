#include "tests/simulator/runtime/machine.h"

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <numeric>
#include <sstream>
#include <utility>

namespace simulator {
namespace {

thread_local cudaError_t last_error = cudaSuccess;

double number(std::string_view name) {
  const std::string text = option(name);
  require(!text.empty(), "the simulator was loaded, but not by ./run simulate");
  return std::stod(text);
}

// As CUDA reads the list: up to the first entry that names no card.
std::vector<int> visible_cards(int count) {
  std::vector<int> cards(count);
  std::iota(cards.begin(), cards.end(), 0);
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  // Slurm sets no list for a job without GPUs, and hides the node's devices from it.
  if (visible == nullptr)
    return std::getenv("SLURM_JOB_ID") == nullptr ? cards : std::vector<int>();
  cards.clear();
  std::istringstream list(visible);
  for (int card = 0; list >> card && card >= 0 && card < count; list.ignore())
    cards.push_back(card);
  return cards;
}

}  // namespace

const Machine& machine() {
  static const Machine* const described = [] {
    const char* rank = std::getenv("PMIX_RANK");
    return new Machine{.card = option("CARD"),
                       .capability = static_cast<int>(number("CAPABILITY")),
                       .multiprocessors = static_cast<int>(number("MULTIPROCESSORS")),
                       .shared_bytes = static_cast<int>(number("SHARED_KB")) << 10,
                       .memory_bytes = static_cast<int64_t>(number("MEMORY_GB") * 1e9),
                       .flops = number("TFLOPS") * 1e12,
                       .link_bytes = number("LINK_GB") * 1e9,
                       .driver_cuda = static_cast<int>(number("DRIVER_CUDA")),
                       .cards = visible_cards(static_cast<int>(number("CARDS"))),
                       .computes = number("VALUES") != 0,
                       .rank = rank != nullptr ? std::stoi(rank) : 0};
  }();
  return *described;
}

std::string option(std::string_view name) {
  const char* value = std::getenv(std::format("ATTEND_SIMULATED_{}", name).c_str());
  return value != nullptr ? value : "";
}

Lock lock_state() {
  static auto* const mutex = new std::mutex;
  return Lock(*mutex);
}

int& current_device() {
  thread_local int device = 0;
  return device;
}

std::string uuid_of(int device) {
  return std::format("simulated-{:06}", machine().cards.at(device));
}

cudaError_t fail_with(cudaError_t error) {
  return last_error = error;
}

void break_rule(std::string_view what) {
  std::fputs(std::format("simulated GPU: rule broken: {}\n", what).c_str(), stderr);
  std::abort();
}

void* load_from_module(const std::string& module, const char* function) {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&load_from_module), &self);
  const auto path = std::filesystem::path(self.dli_fname).replace_filename("lib" + module + ".so");
  void* const handle = dlopen(path.c_str(), RTLD_NOW);
  void* const found = handle != nullptr ? dlsym(handle, function) : nullptr;
  if (found == nullptr) break_rule(dlerror());
  return found;
}

}  // namespace simulator

cudaError_t cudaGetLastError() {
  return std::exchange(simulator::last_error, cudaSuccess);
}

cudaError_t cudaPeekAtLastError() {
  return simulator::last_error;
}

// Every function that is not simulated ends here: see CMakeLists.txt.
extern "C" void not_simulated(const char* function) {
  simulator::break_rule(std::format("{} was called, which is not simulated", function));
}
