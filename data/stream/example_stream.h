#pragma once

#include "data/dataset.h"
#include "data/stream/batch_plan.h"
#include "data/stream/example_links.h"

namespace attend {

// The training pairs as the model gets them: read from the shards, passed through the transforms
// that the config asks for, and packed.
class ExampleStream {
 public:
  // `length_limit` is the most tokens that the model takes in a sentence. Throws an InputError if a
  // transform is unknown, or does not suit the data. With `has_links`, batches get the side array
  // kAlignmentArray.
  ExampleStream(const Dataset& data, const DataConfig& config, int64_t length_limit,
                bool has_links = false);

  // The most tokens, with </s>, that a transformed sentence can have. A transform that would make a
  // sentence longer than that is skipped for that example.
  static int64_t longest_sentence(const Corpus& corpus, const DataConfig& config,
                                  int64_t length_limit);

  // Reads, transforms and packs that range of step.pairs. For one thread at a time.
  PackedBatch pack(const GlobalBatch& step, Range pairs) const;

 private:
  struct NamedTransform {
    std::string name;  // keys the transform's random numbers
    std::unique_ptr<const Transform> transform;
    std::optional<double> rate;  // the share of the examples that it is given; unset is all
  };

  Example example_at(const GlobalBatch& step, int64_t index) const;
  bool has_known_ids(const Example& example) const;

  const Dataset& data_;
  uint64_t seed_;
  int64_t longest_;
  std::vector<NamedTransform> transforms_;
  std::optional<ExampleLinks> links_;
};

}  // namespace attend
