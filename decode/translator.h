#pragma once

#include <atomic>
#include <functional>
#include <span>
#include <vector>

#include "data/vocabulary/vocabularies.h"
#include "decode/sampling.h"
#include "model/transformer.h"

namespace attend {

// Lets ranks share the batches of a call, and a caller follow or end it. Each part may be empty. A
// sentence whose batch is not decoded gets no hypothesis.
struct BatchControl {
  std::function<bool(double cost)> takes;  // asked of every batch in turn, before any is decoded
  std::function<void(double share)> done;  // told after each, of those taken
  const std::atomic<bool>* stop = nullptr;
};

// Translates with one model, or with the mean of the probabilities of several that share a
// vocabulary and a device.
class Translator {
 public:
  // `batch_tokens` bounds the source tokens of a batch times the beam; 0 suits it to the device.
  Translator(std::vector<const Transformer*> models, const Vocabularies& vocabularies,
             const SearchOptions& options, int64_t batch_tokens = 0);

  // The most tokens that a source sentence may have, without </s>.
  int64_t longest_input() const;

  // All in the order of `sources`, which have no </s>. Only an empty source gives an empty output.
  // If there are `prefixes`, each output begins with its own.
  std::vector<Hypothesis> translate(std::span<const TokenIds> sources,
                                    std::span<const TokenIds> prefixes = {}) const;
  std::vector<Hypotheses> n_best(std::span<const TokenIds> sources,
                                 const BatchControl& control = {},
                                 std::span<const TokenIds> prefixes = {}) const;
  // `first_number` is the place of the first source in the whole input.
  std::vector<Hypotheses> sample(std::span<const TokenIds> sources, int64_t first_number,
                                 const SamplingOptions& sampling, const BatchControl& control = {},
                                 std::span<const TokenIds> prefixes = {}) const;

  // The scores of given outputs, by one forward pass. Empty sentences count like any other, and an
  // imported model's <pad> has its probability.
  std::vector<Hypotheses> score(std::span<const TokenIds> sources,
                                std::span<const TokenIds> outputs,
                                const BatchControl& control = {}) const;

 private:
  using Batch = std::vector<int64_t>;  // places of sentences
  using Search = std::function<std::vector<Hypotheses>(const NextToken&, const Batch&)>;

  std::vector<Hypotheses> generate(std::span<const TokenIds> sources, const Search& search,
                                   const BatchControl& control) const;
  std::vector<Hypotheses> search_batch(std::span<const TokenIds> sources, const Batch& batch,
                                       const Search& search) const;
  std::vector<Hypotheses> score_batch(std::span<const TokenIds> sources,
                                      std::span<const TokenIds> outputs, const Batch& batch) const;
  // Groups the sentences by their `sizes`, in tokens, and returns the hypotheses of each sentence.
  // A sentence of size 0 is not decoded, and gets one empty hypothesis.
  std::vector<Hypotheses> run_batches(
      std::span<const int64_t> sizes, const BatchControl& control,
      const std::function<std::vector<Hypotheses>(const Batch&)>& decode) const;
  std::vector<OutputRequest> requests_for(std::span<const TokenIds> sources,
                                          std::span<const TokenIds> prefixes,
                                          std::span<const int64_t> batch) const;

  std::vector<const Transformer*> models_;
  OutputRules rules_;
  TokenId source_end_;
  SearchOptions options_;
  int64_t batch_tokens_;
};

}  // namespace attend
