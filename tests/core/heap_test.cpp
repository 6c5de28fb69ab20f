#include "core/device/heap.h"

#include <c10/core/CPUAllocator.h>
#include <gtest/gtest.h>
#include <malloc.h>
#include <mpi.h>
#include <sys/prctl.h>

#include <thread>
#include <vector>

namespace attend {
namespace {

TEST(Heap, GrowsWhileAnotherThreadMakesTensors) {
  int is_initialized = 0;
  MPI_Initialized(&is_initialized);  // so that MPI's libraries are loaded, with their memory hooks
  tune_heap();
  mallopt(M_TOP_PAD, 0);                  // so that each block grows the heap
  prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);  // and takes one page of memory
  const std::jthread other([](const std::stop_token& stop) {
    while (!stop.stop_requested()) c10::GetCPUAllocator()->allocate(64);
  });
  std::vector<std::unique_ptr<int64_t[]>> blocks(50'000);
  for (int64_t i = 0; i < std::ssize(blocks); ++i) {
    blocks[i] = std::make_unique_for_overwrite<int64_t[]>(4096);
    blocks[i][0] = i;
  }
  for (int64_t i = 0; i < std::ssize(blocks); ++i) ASSERT_EQ(blocks[i][0], i);
}

}  // namespace
}  // namespace attend
