#pragma once

#include <ATen/ops/arange.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/zeros.h>
#include <gtest/gtest.h>

#include "comm/reducer.h"
#include "core/device/flat_tensor.h"
#include "tests/support/world.h"

// One test body for every back end.
namespace attend {

// How work is given to the device that computes.
struct Computing {
  at::Device device;
  std::function<void(const std::function<void()>&)> later = [](const auto& work) { work(); };
};

// Small whole numbers, which bf16 sums exactly.
inline at::Tensor values_of_rank(int64_t rank, int64_t size, at::TensorOptions options) {
  return at::arange(size).remainder(13).add(rank + 1).to(options);
}

inline at::Tensor sum_over_ranks(int64_t size, at::TensorOptions options) {
  at::Tensor sum = at::zeros({size}, options);
  for (int rank = 0; rank < world().size(); ++rank) sum.add_(values_of_rank(rank, size, options));
  return sum;
}

// Matrices of 47 columns, and vectors, with gaps between them.
inline FlatLayout odd_layout() {
  FlatLayout layout;
  for (const int64_t rows : {40, 3, 18}) {
    layout.add(fmt::format("weight{}", rows), {rows, 47}, ParameterRole::kMatrix);
    layout.add(fmt::format("bias{}", rows), {rows}, ParameterRole::kVector);
    layout.align();
  }
  return layout;
}

inline void expect_collectives_work(Communicator& communicator, const Computing& computing,
                                    const std::vector<Range>& shares) {
  const int64_t size = shares.back().end;
  const Range own = shares[world().rank()];
  for (const at::ScalarType type : {at::kFloat, at::kBFloat16, at::kHalf, at::kDouble}) {
    const at::TensorOptions options = at::dtype(type).device(computing.device);
    const at::Tensor buffers = at::zeros({4, size}, options);
    const at::Tensor seen = buffers.clone();
    const at::Tensor ours = values_of_rank(world().rank(), size, options);

    computing.later([&] { buffers.copy_(ours); });
    std::vector<at::Tensor> rows = buffers.unbind();
    communicator.start_all_reduce(rows[0]);
    communicator.start_reduce_scatter(rows[1], shares);
    communicator.start_all_gather(rows[2], shares);
    communicator.start_broadcast(rows[3]);
    communicator.finish();
    computing.later([&] { seen.copy_(buffers); });

    const at::Tensor sum = sum_over_ranks(size, options);
    EXPECT_TRUE(seen[0].equal(sum)) << type;
    EXPECT_TRUE(slice(seen[1], own).equal(slice(sum, own))) << type;
    for (int rank = 0; const Range share : shares) {
      EXPECT_TRUE(slice(seen[2], share).equal(slice(values_of_rank(rank++, size, options), share)))
          << type;
    }
    EXPECT_TRUE(seen[3].equal(values_of_rank(0, size, options))) << type;
  }
}

// With equal shares, and with unequal ones of which rank 0's is empty.
inline void expect_collectives_work(Communicator& communicator, const Computing& computing) {
  for (const bool equal : {true, false}) {
    std::vector<Range> shares;
    for (int rank = 0; rank < world().size(); ++rank) {
      const int64_t begin = rank == 0 ? 0 : shares.back().end;
      shares.push_back({begin, begin + (equal || world().size() == 1 ? 9 : 37 * rank)});
    }
    expect_collectives_work(communicator, computing, shares);
  }
}

// Gradients appear from the end to the start, at places that differ from rank to rank.
inline void expect_reducer_works(Communicator& communicator, const Computing& computing) {
  const FlatLayout layout = odd_layout();
  const int64_t size = layout.size();
  const at::TensorOptions options = at::dtype(at::kFloat).device(computing.device);
  const at::Tensor ours = values_of_rank(world().rank(), size, options);
  using enum Partition::Cuts;
  for (const auto& [sharded, cuts] :
       {std::pair(false, kAnywhere), {true, kAnywhere}, {true, kBetweenRows}}) {
    at::Tensor gradients = at::zeros({size}, options);
    at::Tensor kept = gradients.clone();
    const Partition partition(
        layout, {world().rank(), world().size(), sharded, cuts, /*bucket_floats=*/500});
    Reducer reducer(communicator, partition, gradients, WireFormat::kFp32);

    for (int64_t end = size, step = 700 + 300 * world().rank(); end > 0; end -= step) {
      const Range ready{std::max<int64_t>(0, end - step), end};
      computing.later([&, ready] { slice(gradients, ready).copy_(slice(ours, ready)); });
      reducer.start_from(ready.begin);
    }
    reducer.finish();
    computing.later([&] {
      for (const Range own : partition.optimizer_ranges())
        slice(kept, own).copy_(slice(gradients, own));
    });
    if (sharded) communicator.all_gather_buckets(kept, partition);

    EXPECT_TRUE(kept.equal(sum_over_ranks(size, options))) << "sharded: " << sharded;
  }
}

}  // namespace attend
