#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "core/base/json_file.h"
#include "data/stream/loader.h"
#include "train/replica.h"

namespace attend {

// The size of a micro-batch: the most source or target tokens that a rank holds at once. A larger
// step takes gradient accumulation. All ranks have the same limit, and call the methods that set it
// together.
class MicroBatchLimit {
 public:
  // Takes train.micro_batch_tokens if that is set; else the limit that this run found earlier on
  // the same hardware; else finds a limit, by trying overfull batches that hold the corpus's
  // longest sentence.
  MicroBatchLimit(World& world, const Config& config, const Dataset& data, Replica& replica,
                  const std::optional<std::filesystem::path>& run_folder);

  int64_t tokens() const { return tokens_; }

  Loader::Options loader_options() const;

  // Has the replica capture CUDA graphs, if it uses any, for all micro-batches that the run will
  // meet. Shrinks the limit until they fit.
  void capture_graphs(Replica& replica);

  // Halves the limit, after memory ran out. Throws a JointError if a single sentence is too much.
  void shrink();

 private:
  int64_t probe(Replica& replica) const;
  std::vector<BatchShape> fixed_shapes() const;
  void remember() const;

  World& world_;
  const Config& config_;
  const Dataset& data_;
  std::optional<std::filesystem::path> run_folder_;
  Json conditions_;      // under which a limit in tuning.json holds
  int64_t longest_;      // the tokens of the longest training sentence
  int64_t most_needed_;  // an upper bound on the tokens of a rank's share of a step
  int64_t tokens_ = 0;
};

}  // namespace attend
