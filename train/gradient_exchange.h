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

  // `holds_token` says for each target id whether any rank looks it up in this step. It comes from
  // RankBatch, is the same on all ranks, and may be empty.
  void begin_step(const std::vector<bool>& holds_token);
  // The model's GradientsReady callback: the flat gradients from `offset` on are complete, so their
  // buckets may leave. An offset of 0 starts all that is left.
  void start_from(int64_t offset);
  // Waits, as far as later work can tell, for the summed gradients and for every other collective
  // that the communicator has started.
  void finish();

  // The flat offsets at which start_from() has something to send, in descending order. Empty in a
  // job of one rank.
  std::vector<int64_t> offsets() const;

 private:
  // How much of the embedding's gradient has been sent off in this step.
  enum class Stage { kNothing, kEarlyRows, kAll };

  void start_early_rows();
  void start_packed_rows(Range places);

  const Partition& partition_;
  const kernels::Kernels& kernels_;
  const Parameter& embedding_;  // the first tensor, unless it is frozen
  TokenId start_token_;
  at::Tensor table_;         // [vocabulary, d_model]: the embedding's gradient
  at::Tensor table_bucket_;  // that gradient, flat and with its padding
  Reducer reducer_;
  bool has_peers_;
  bool sends_table_;

  at::Tensor packed_;  // the table's rows in this step's order: the early ones, then the late ones
  at::Tensor early_copy_;  // of table_bucket_, if the optimizer is sharded
  at::Tensor order_;       // int64 [vocabulary], on the host: the row at each place of packed_
  at::Tensor order_on_device_;
  int64_t early_rows_ = 0;  // rows sent before backward; with 0 the table is sent unpacked
  Stage stage_ = Stage::kNothing;
};

}  // namespace attend
