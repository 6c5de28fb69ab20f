// Runs on three ranks.

#include <gmock/gmock.h>

#include <thread>

#include "tests/support/collectives.h"

namespace attend {
namespace {

TEST(Mpi, Collectives) {
  expect_collectives_work(*make_mpi_communicator(world()), {at::kCPU});
}

TEST(Mpi, Reducer) {
  expect_reducer_works(*make_mpi_communicator(world()), {at::kCPU});
}

TEST(Mpi, ABucketTravelsWhileThisThreadDoesOtherThings) {
  const auto communicator = make_mpi_communicator(world());
  const at::Tensor gradients = at::ones({1 << 20});
  Reducer reducer(world(), *communicator, gradients, {.bucket_megabytes = 1});
  reducer.start_from(gradients.numel() / 2);
  const auto last = [&] { return gradients[-1].item<float>(); };
  for (int naps = 0; last() != world().size() && naps < 6000; ++naps) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  EXPECT_EQ(last(), world().size());
  EXPECT_EQ(gradients[0].item<float>(), 1);
  reducer.finish();
  EXPECT_EQ(gradients[0].item<float>(), world().size());
}

TEST(World, PassesTextsOfAnyLength) {
  const std::string ours(world().rank(), 'x');
  const std::vector<std::string> all{"", "x", "xx"};
  EXPECT_EQ(world().broadcast(ours, 2), "xx");
  EXPECT_EQ(world().exchange_on_host(ours), all);
  EXPECT_EQ(world().gather(ours), world().is_first() ? all : std::vector<std::string>());
}

TEST(World, OneRanksFailureIsEverybodys) {
  const auto failing = [] {
    world().together([] {
      if (world().rank() > 0) throw InputError("no luck on {}", world().rank());
    });
  };
  EXPECT_THAT(failing,
              testing::Throws<JointError>(testing::AllOf(
                  testing::Property(&JointError::status, kBadInput),
                  testing::Property(&JointError::what, testing::StrEq("rank 1: no luck on 1")))));
}

}  // namespace
}  // namespace attend
