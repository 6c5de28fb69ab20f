// The real NCCL back end, over the stand-in for NCCL and streams. Runs on three ranks.

#include <nccl.h>

#include <thread>

#include "core/cuda_calls.h"
#include "tests/support/collectives.h"

namespace attend {
namespace {

// Like a GPU, it does things later: the back end must order its work by events alone.
const Computing kEmulatedGpu{
    .device = at::kCPU,
    .later =
        [](const std::function<void()>& work) { emulation::enqueue(current_cuda_stream(), work); },
    .wait = [] { cudaStreamSynchronize(current_cuda_stream()); }};

// Only the back end gets the short deadline, not the world's own watchdog.
std::unique_ptr<Communicator> impatient_communicator() {
  world().barrier();
  const double usual = world().timeout_seconds();
  world().set_timeout(1);
  auto communicator = make_nccl_communicator(world());
  world().set_timeout(usual);
  return communicator;
}

TEST(EmulatedNccl, Collectives) {
  expect_collectives_work(*make_nccl_communicator(world()), kEmulatedGpu);
}

TEST(EmulatedNccl, Reducer) {
  expect_reducer_works(*make_nccl_communicator(world()), kEmulatedGpu);
}

TEST(EmulatedNccl, SlowComputingIsNotTakenForAHang) {
  const auto communicator = impatient_communicator();
  const at::Tensor ones = at::ones({4});
  kEmulatedGpu.later([] { std::this_thread::sleep_for(std::chrono::seconds(5)); });
  communicator->run(Collective::kAllReduce, ones);
  kEmulatedGpu.wait();
  EXPECT_EQ(ones[0].item<float>(), world().size());
}

// These two must end the job with a message, which tests/CMakeLists.txt looks for.

TEST(FatalNccl, AnAsynchronousError) {
  const auto communicator = make_nccl_communicator(world());
  if (world().rank() == 1) emulation::break_the_network();
  const at::Tensor ones = at::ones({4});
  communicator->run(Collective::kAllReduce, ones);
  kEmulatedGpu.wait();
  FAIL() << "the collective completed";
}

TEST(FatalNccl, AFrozenRank) {
  const auto communicator = impatient_communicator();
  if (world().rank() == 1) std::this_thread::sleep_for(std::chrono::minutes(10));
  const at::Tensor ones = at::ones({4});
  communicator->run(Collective::kAllReduce, ones);
  kEmulatedGpu.wait();
  FAIL() << "the collective completed";
}

}  // namespace
}  // namespace attend
