// Runs on three ranks.

#include <gmock/gmock.h>

#include "tests/support/collectives.h"

namespace attend {
namespace {

TEST(Mpi, Collectives) {
  expect_collectives_work(*make_mpi_communicator(world()), {at::kCPU});
}

TEST(Mpi, Reducer) {
  expect_reducer_works(*make_mpi_communicator(world()), {at::kCPU});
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
