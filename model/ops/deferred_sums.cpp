#include "model/ops/deferred_sums.h"

#include <unordered_set>

#include "model/ops/fused.h"

namespace attend::ops {
namespace {

struct DeferredSums {
  decltype(Kernels::finish_sums) finish = nullptr;
  std::vector<kernels::PartialSums> sums;
  std::vector<Tensor> memory;  // of their parts
};

thread_local DeferredSums deferred;

}  // namespace

SumScratch sum_scratch(const Kernels& kernels, int64_t columns, const Tensor& beside) {
  const Tensor memory = empty_floats({kernels.partial_sums(), columns}, beside);
  if (kernels.finish_sums != nullptr) {
    deferred.finish = kernels.finish_sums;
    deferred.memory.push_back(memory);
  }
  return {memory, {memory.data_ptr<float>(), &deferred.sums}};
}

void finish_deferred_sums() {
  const DeferredSums all = std::exchange(deferred, {});
  if (all.sums.empty()) return;
  const timing::Scope scope = timed("projection biases");
  // One launch must not add to a total twice, as it would if the model ran twice before backward.
  for (std::span left(all.sums); !left.empty();) {
    std::unordered_set<float*> totals;
    while (totals.size() < left.size() && totals.insert(left[totals.size()].total).second) continue;
    all.finish(left.first(totals.size()));
    left = left.subspan(totals.size());
  }
}

void forget_deferred_sums() {
  deferred = {};
}

}  // namespace attend::ops
