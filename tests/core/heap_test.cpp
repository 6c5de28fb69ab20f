#include "core/device/heap.h"

#include <c10/core/CPUAllocator.h>
#include <gtest/gtest.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <mpi.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <thread>
#include <vector>

namespace attend {
namespace {

// Each runs in a process of its own, since the tuning cannot be undone.
TEST(Heap, IsLeftAloneIfTheEnvironmentSaysSo) {
  const auto keeps_freed_memory = [](const char* setting) {
    setenv("ATTEND_TUNE_HEAP", setting, /*replace=*/1);
    tune_heap();
    constexpr size_t kBytes = 256 << 20;
    c10::GetCPUAllocator()->allocate(kBytes);
    std::_Exit(mallinfo2().arena >= kBytes ? 1 : 0);
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(keeps_freed_memory("0"), testing::ExitedWithCode(0), "");
  EXPECT_EXIT(keeps_freed_memory("1"), testing::ExitedWithCode(1), "");
}

// In seccomp's strict mode, any system call but read, write and exit kills the thread.
TEST(Heap, MakesNoSystemCallForATensorThatFits) {
  if (prctl(PR_GET_SECCOMP) != 0) GTEST_SKIP() << "a container's filter rules out the strict mode";
  const auto allocate_without_system_calls = [] {
    tune_heap();
    c10::GetCPUAllocator()->allocate(64 << 20);
    std::atomic<bool> has_finished = false;
    std::thread([&] {
      c10::GetCPUAllocator()->allocate(1 << 16);  // gives this thread its arena
      if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) != 0) std::_Exit(2);
      for (int i = 0; i < 100; ++i) c10::GetCPUAllocator()->allocate(1 << 10);
      has_finished = true;
      syscall(SYS_exit, 0);
    }).join();
    std::_Exit(has_finished ? 0 : 1);
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(allocate_without_system_calls(), testing::ExitedWithCode(0), "");
}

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
