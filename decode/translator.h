#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "data/vocabulary/vocabulary.h"
#include "decode/sample_and_force.h"
#include "model/transformer.h"

namespace attend {

// Translates with one model, or with the mean of the probabilities of several that share a
// vocabulary and a device.
class Translator {
 public:
  // `batch_tokens` bounds the source tokens of a batch times the beam; 0 suits it to the device.
  Translator(std::vector<const Transformer*> models, const Vocabulary& vocabulary,
             const SearchOptions& options, int64_t batch_tokens = 0);

  // The most tokens that a source sentence may have, without </s>.
  int64_t longest_input() const;

  // Told after each batch how many sentences are done.
  using Done = std::function<void(int64_t)>;

  // All in the order of `sources`, which have no </s>. Only an empty source gives an empty output.
  std::vector<Hypothesis> translate(std::span<const Sentence> sources) const;
  std::vector<Hypotheses> n_best(std::span<const Sentence> sources, const Done& done = {}) const;
  // `first_number` is the place of the first source in the whole input.
  std::vector<Hypotheses> sample(std::span<const Sentence> sources, int64_t first_number,
                                 const SamplingOptions& sampling, const Done& done = {}) const;

  // The scores of given outputs. Empty sentences count like any other.
  std::vector<Hypotheses> score(std::span<const Sentence> sources,
                                std::span<const Sentence> outputs, const Done& done = {}) const;

 private:
  // Only scoring decodes an empty source, and gives an imported model's <pad> its probability.
  enum class Purpose { kGenerate, kScore };
  // Decodes one batch, given the places of its sentences in `sources`.
  using Method = std::function<std::vector<Hypotheses>(const NextToken&, std::span<const int64_t>)>;

  std::vector<Hypotheses> decode(std::span<const Sentence> sources, Purpose purpose,
                                 const Method& method, const Done& done) const;
  std::vector<Hypotheses> decode_batch(std::span<const Sentence> sources,
                                       std::span<const int64_t> batch, Purpose purpose,
                                       const Method& method) const;
  std::vector<int64_t> length_limits(std::span<const Sentence> sources,
                                     std::span<const int64_t> batch) const;

  std::vector<const Transformer*> models_;
  OutputRules rules_;
  SearchOptions options_;
  int64_t batch_tokens_;
};

}  // namespace attend
