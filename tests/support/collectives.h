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

inline void expect_collectives_work(Communicator& communicator, const Computing& computing) {
  const int64_t size = 50 * world().size();
  const Range own = share_of(size, world().rank(), world().size());
  for (const at::ScalarType type : {at::kFloat, at::kBFloat16, at::kDouble}) {
    const at::TensorOptions options = at::dtype(type).device(computing.device);
    const at::Tensor buffers = at::zeros({3, size}, options);
    const at::Tensor seen = buffers.clone();
    const at::Tensor ours = values_of_rank(world().rank(), size, options);
    computing.later([&] { buffers.copy_(ours); });
    communicator.start(Collective::kAllReduce, buffers[0]);
    communicator.start(Collective::kReduceScatter, buffers[1]);
    communicator.start(Collective::kAllGather, buffers[2]);
    communicator.finish();
    computing.later([&] { seen.copy_(buffers); });

    const at::Tensor sum = sum_over_ranks(size, options);
    EXPECT_TRUE(seen[0].equal(sum)) << type;
    EXPECT_TRUE(slice(seen[1], own).equal(slice(sum, own))) << type;
    for (int rank = 0; rank < world().size(); ++rank) {
      const Range share = share_of(size, rank, world().size());
      EXPECT_TRUE(slice(seen[2], share).equal(slice(values_of_rank(rank, size, options), share)))
          << type;
    }
  }
}

// Gradients appear from the end to the start, at places that differ from rank to rank.
inline void expect_reducer_works(Communicator& communicator, const Computing& computing) {
  constexpr int64_t kSize = 64 * 47;
  const at::TensorOptions options = at::dtype(at::kFloat).device(computing.device);
  const at::Tensor ours = values_of_rank(world().rank(), kSize, options);
  for (const bool sharded : {false, true}) {
    const at::Tensor gradients = at::zeros({kSize}, options);
    const at::Tensor kept = gradients.clone();
    Reducer reducer(world(), communicator, gradients,
                    {.bucket_megabytes = 0.002, .shard_optimizer = sharded});
    for (int64_t end = kSize, step = 700 + 300 * world().rank(); end > 0; end -= step) {
      const Range ready{std::max<int64_t>(0, end - step), end};
      computing.later([&, ready] { slice(gradients, ready).copy_(slice(ours, ready)); });
      reducer.start_from(ready.begin);
    }
    reducer.finish();
    computing.later([&] {
      for (const auto& [range, shared] : reducer.owned()) {
        slice(kept, range).copy_(slice(gradients, range));
      }
    });
    reducer.gather(kept);
    EXPECT_TRUE(kept.equal(sum_over_ranks(kSize, options))) << "sharded: " << sharded;
  }
}

}  // namespace attend
