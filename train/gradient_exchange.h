#pragma once

#include <vector>

#include "comm/reducer.h"
#include "model/transformer.h"

namespace attend {

// Sums a step's gradients over the ranks, each part as soon as backward has completed it.
//
// The tied embedding is a third of `base`, and is complete last. But a row that no rank looks up in
// this step has its gradient from the output projection alone, before backward begins. So those
// rows travel first, then the layers' buckets, and only the looked-up rows after backward.
//
// The early rows would fall unequally to the ranks of a sharded optimizer. There a copy of the
// whole table goes early, and every rank later gets the looked-up rows, which replace theirs in
// that copy.
class GradientExchange {
 public:
  GradientExchange(Communicator& communicator, const Partition& partition, Transformer& model,
                   const CommConfig& config);

  // `holds_token` is the RankBatch's, and the same on all ranks.
  void begin_step(const std::vector<bool>& holds_token);
  // The model's GradientsReady. 0 starts all that is left.
  void start_from(int64_t offset);
  // Makes later work see the sums, and all else that the communicator has started.
  void finish();

  // The offsets at which something can start, falling. A job of one rank has none.
  std::vector<int64_t> offsets() const;

 private:
  enum class Stage { kNothing, kEarlyRows, kAll };  // of the embedding, has been started

  void start_early_rows();
  void start_packed_rows(Range places);

  const Partition& partition_;
  const kernels::Kernels& kernels_;
  const Parameter& embedding_;  // the first tensor, unless it is frozen
  TokenId start_token_;
  at::Tensor table_;         // [vocabulary, d_model]: its gradient
  at::Tensor table_bucket_;  // the same, flat and with its padding
  Reducer reducer_;
  bool has_peers_;
  bool sends_table_;

  at::Tensor packed_;  // the table's rows in this step's order: the early ones, then the late ones
  at::Tensor early_copy_;  // of table_bucket_, if the optimizer is sharded
  at::Tensor order_;       // on the host
  at::Tensor order_on_device_;
  int64_t early_rows_ = 0;  // without any, the table travels where it lies
  Stage stage_ = Stage::kNothing;
};

}  // namespace attend
