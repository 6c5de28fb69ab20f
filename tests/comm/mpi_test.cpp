// Runs on three ranks.

#include <gmock/gmock.h>

#include <thread>

#include "tests/support/collectives.h"

namespace attend {
namespace {

using enum Partition::Cuts;

TEST(Mpi, Collectives) {
  expect_collectives_work(*make_mpi_communicator(world()), {at::kCPU});
}

TEST(Mpi, AShareOfManyRounds) {
  constexpr int64_t kSize = 5'000'001;
  at::Tensor values = values_of_rank(world().rank(), kSize, at::kFloat);
  const auto communicator = make_mpi_communicator(world());
  communicator->start_reduce_scatter(values, {{0, 1}, {1, kSize}, {kSize, kSize}});
  communicator->finish();
  EXPECT_EQ(values.slice(0, 1).equal(sum_over_ranks(kSize, at::kFloat).slice(0, 1)),
            world().rank() == 1);
}

TEST(Mpi, Reducer) {
  expect_reducer_works(*make_mpi_communicator(world()), {at::kCPU});
}

TEST(Mpi, ABucketTravelsWhileThisThreadDoesOtherThings) {
  const auto communicator = make_mpi_communicator(world());
  FlatLayout layout;
  layout.add("weight", {1024, 1024}, ParameterRole::kMatrix);
  at::Tensor gradients = at::ones({layout.size()});
  const Partition partition(
      layout, {.rank = world().rank(), .ranks = world().size(), .bucket_floats = 250'000});
  Reducer reducer(*communicator, partition, gradients, WireFormat::kFp32);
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

TEST(Partition, TilesTheBufferAndCutsOnlyBetweenRows) {
  const FlatLayout layout = odd_layout();
  for (const bool whole_matrices : {false, true}) {
    for (const int ranks : {1, 2, 3, 7, 100}) {
      const Partition partition(
          layout, {.ranks = ranks, .cuts = whole_matrices ? kBetweenMatrices : kBetweenRows});
      int64_t end = 0;
      int64_t parameters = 0;
      for (const Range share : partition.shares()) {
        EXPECT_EQ(share.begin, std::exchange(end, share.end));
        EXPECT_TRUE(whole_matrices || std::abs(share.size() - layout.size() / ranks) <= 64);
        for (const FlatLayout::Entry& entry : layout.entries()) {
          const Range rows = entry.rows_within(share);
          if (rows.empty()) continue;
          parameters += rows.size() * entry.row_size();
          EXPECT_EQ(entry.range_of(rows), overlap(share, entry.range_of({0, entry.shape[0]})));
          const bool may_be_cut = entry.role == ParameterRole::kMatrix && !whole_matrices;
          EXPECT_TRUE(may_be_cut || rows.size() == entry.shape[0]) << entry.name;
        }
      }
      EXPECT_EQ(end, layout.size());
      EXPECT_EQ(parameters, layout.parameters());
    }
  }
}

TEST(Partition, SharesOutWholeMatricesEvenlyBesideALargeEmbedding) {
  FlatLayout layout;
  layout.add("embedding", {1200, 10}, ParameterRole::kEmbedding);
  for (int i = 0; i < 120; ++i) layout.add(std::to_string(i), {10, 10}, ParameterRole::kMatrix);
  const Partition partition(layout,
                            {.ranks = 3, .shard_optimizer = true, .cuts = kBetweenMatrices});
  const std::vector<Range> of_35_43_and_42{{0, 15'500}, {15'500, 19'800}, {19'800, 24'000}};
  EXPECT_EQ(partition.shares(), of_35_43_and_42);
}

TEST(World, BroadcastsAnyValue) {
  const Range ours{INT64_MAX - world().rank(), -world().rank()};
  EXPECT_EQ(world().broadcast(ours, 1), (Range{INT64_MAX - 1, -1}));
  EXPECT_EQ(world().max(world().rank()), 2);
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
