#pragma once

#include <atomic>
#include <functional>
#include <span>
#include <vector>

#include "data/vocabulary/vocabularies.h"
#include "decode/batch_shortlists.h"
#include "decode/sampling.h"
#include "model/transformer.h"

namespace attend {

// Lets ranks share the batches of one call of a Translator, and lets the caller show progress or
// stop early. Each member may be empty. A sentence whose batch is not decoded gets no hypothesis.
struct BatchControl {
  // Returns whether this rank decodes a batch of that cost, in tokens. It is called for every batch
  // in turn, before any is decoded.
  std::function<bool(double cost)> takes;
  // Called after each batch, with the finished share of this rank's batches, from 0 to 1.
  std::function<void(double share)> done;
  const std::atomic<bool>* stop = nullptr;  // once it is true, no further batch starts
  // May add to the hypotheses of a batch, on the thread that has decoded it. It gets the indices of
  // the batch's sentences. Work that is done here has the same batches on any number of ranks.
  std::function<void(std::span<const int64_t>, std::span<Hypotheses>)> complete;
};

// Translates with one model, or with the mean of the probabilities of several that share a
// vocabulary and a device.
class Translator {
 public:
  // `batch_tokens` bounds the source tokens of a batch times the beam; 0 suits it to the device.
  // With a `shortlist`, which must outlive the translator, a single model searches only its
  // candidates. An ensemble, sampling and scoring never use it.
  Translator(std::vector<const Transformer*> models, const Vocabularies& vocabularies,
             const SearchOptions& options, int64_t batch_tokens = 0,
             const Shortlist* shortlist = nullptr);

  // The most tokens that a source sentence may have, without </s>.
  int64_t longest_input() const;

  // These three return, in the order of `sources`, each source's best hypothesis, its n-best list,
  // and its samples. Sources have no </s>. Only an empty source gives an empty output. `prefixes`
  // is empty, or holds for each source the tokens that its output must begin with.
  std::vector<Hypothesis> translate(std::span<const TokenIds> sources,
                                    std::span<const TokenIds> prefixes = {}) const;
  std::vector<Hypotheses> n_best(std::span<const TokenIds> sources,
                                 const BatchControl& control = {},
                                 std::span<const TokenIds> prefixes = {}) const;
  // `first_number` is the place of the first source in the whole input.
  std::vector<Hypotheses> sample(std::span<const TokenIds> sources, int64_t first_number,
                                 const SamplingOptions& sampling, const BatchControl& control = {},
                                 std::span<const TokenIds> prefixes = {}) const;

  // Returns for each source one hypothesis with the scores of its entry in `outputs`, by one
  // teacher-forced pass. Empty sentences are scored like any other, and the softmax includes an
  // imported model's <pad>.
  std::vector<Hypotheses> score(std::span<const TokenIds> sources,
                                std::span<const TokenIds> outputs,
                                const BatchControl& control = {}) const;

 private:
  using Batch = std::vector<int64_t>;  // indices into `sources`
  using BatchDecoder = std::function<std::vector<Hypotheses>(const Batch&)>;

  std::vector<Hypotheses> generate(std::span<const TokenIds> sources, const BatchDecoder& decode,
                                   const BatchControl& control) const;
  // Runs the encoders on a batch, and returns the step of its decoders.
  NextToken start_decoding(std::span<const TokenIds> sources, const Batch& batch,
                           std::optional<BatchShortlists> shortlists = {}) const;
  std::vector<Hypotheses> score_batch(std::span<const TokenIds> sources,
                                      std::span<const TokenIds> outputs, const Batch& batch) const;
  // Groups the sentences by their `sizes`, in tokens, and returns the hypotheses of each sentence.
  // A sentence of size 0 is not decoded, and gets one empty hypothesis.
  std::vector<Hypotheses> run_batches(std::span<const int64_t> sizes, const BatchControl& control,
                                      const BatchDecoder& decode) const;
  std::vector<OutputRequest> requests_for(std::span<const TokenIds> sources,
                                          std::span<const TokenIds> prefixes,
                                          std::span<const int64_t> batch) const;

  std::vector<const Transformer*> models_;
  Vocabularies vocabularies_;
  const Shortlist* shortlist_;
  OutputRules rules_;
  SearchOptions options_;
  int64_t batch_tokens_;
};

}  // namespace attend
