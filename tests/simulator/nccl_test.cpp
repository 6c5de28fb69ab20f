// The NCCL back end when the GPU is slow or the network fails. Runs on three ranks, under
// ./run simulate --values --cards 3.

#include <thread>

#include "core/device/cuda_calls.h"
#include "core/device/gpu.h"
#include "tests/support/collectives.h"

namespace attend {
namespace {

at::Device own_gpu() {
  static const at::Device device = [] {
    gpu::use(world().rank());
    return at::Device(at::kCUDA, static_cast<c10::DeviceIndex>(world().rank()));
  }();
  return device;
}

template <int kMilliseconds>
void keep_gpu_busy() {
  const auto sleep = [](void* /*unused*/) {
    std::this_thread::sleep_for(std::chrono::milliseconds(kMilliseconds));
  };
  check_cuda(cudaLaunchHostFunc(current_cuda_stream(), sleep, nullptr));
}

// The back end must order its work by events alone.
Computing slow_gpu() {
  return {own_gpu(), [](const std::function<void()>& work) {
            keep_gpu_busy<5>();
            work();
          }};
}

// The sum of a 1 from each rank.
float count_ranks(Communicator& communicator) {
  at::Tensor ones = at::ones({4}, own_gpu());
  communicator.all_reduce(ones);
  return ones[0].item<float>();
}

// Only the back end gets the short deadline, not the world's own watchdog.
std::unique_ptr<Communicator> impatient_communicator() {
  own_gpu();
  world().barrier();
  const double usual = world().timeout_seconds();
  world().set_timeout(1);
  auto communicator = make_nccl_communicator(world());
  world().set_timeout(usual);
  return communicator;
}

TEST(Nccl, CollectivesAndTheReducerWaitForTheGpu) {
  const Computing computing = slow_gpu();
  expect_collectives_work(*make_nccl_communicator(world()), computing);
  expect_reducer_works(*make_nccl_communicator(world()), computing);
}

TEST(Nccl, SlowComputingIsNotTakenForAHang) {
  const auto communicator = impatient_communicator();
  keep_gpu_busy<5000>();
  EXPECT_EQ(count_ranks(*communicator), world().size());
}

// The reducer starts such a bucket again. Had it been queued, this rank would be one ahead.
TEST(Nccl, ACollectiveThatFindsNoMemoryIsNotQueued) {
  const auto communicator = impatient_communicator();
  at::Tensor zeros = at::zeros({4}, own_gpu());
  if (world().rank() == 1) {
    setenv("ATTEND_SIMULATED_FAULT", "no-memory-for-second-event", 1);
    EXPECT_THROW(communicator->start_all_reduce(zeros), std::bad_alloc);
  }
  EXPECT_EQ(count_ranks(*communicator), world().size());
}

// These must end the job with a message, which test_simulator.py looks for.

TEST(FatalNccl, AnAsynchronousError) {
  own_gpu();
  const auto communicator = make_nccl_communicator(world());
  if (world().rank() == 1) setenv("ATTEND_SIMULATED_FAULT", "network", 1);
  FAIL() << "the collective gave " << count_ranks(*communicator);
}

TEST(FatalNccl, ARankThatNeverConnects) {
  const auto communicator = impatient_communicator();
  if (world().rank() == 1) std::this_thread::sleep_for(std::chrono::minutes(10));
  FAIL() << "the collective gave " << count_ranks(*communicator);
}

TEST(FatalNccl, ARankThatFreezesLater) {
  const auto communicator = impatient_communicator();
  count_ranks(*communicator);
  if (world().rank() == 1) std::this_thread::sleep_for(std::chrono::minutes(10));
  FAIL() << "the collective gave " << count_ranks(*communicator);
}

}  // namespace
}  // namespace attend
