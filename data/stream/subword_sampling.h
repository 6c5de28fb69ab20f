#pragma once

#include "data/stream/transform.h"
#include "data/vocabulary/subword_sampler.h"

namespace attend {

// Splits each sentence anew by BPE-dropout or unigram sampling, as train.subword_dropout asks.
class SubwordSampling : public Transform {
 public:
  static bool suits(const Vocabulary& vocabulary) {
    return vocabulary.segmenter() && vocabulary.segmenter()->type();
  }

  SubwordSampling(const Vocabularies& vocabularies, const DataConfig& config) {
    const auto sampler_for = [&](Side side) {
      if (suits(vocabularies[side]))
        return std::make_shared<const SubwordSampler>(vocabularies[side], config.subword_dropout);
      throw InputError(
          "train.subword_dropout needs a SentencePiece model of BPE or unigram, and the {} text "
          "was prepared without one: prepare it from raw text, or set that to 0",
          name_of(side));
    };
    samplers_.source = sampler_for(Side::kSource);
    if (config.subword_dropout_on == SampledSides::kSource) return;
    samplers_.target = vocabularies.is_joint() ? samplers_.source : sampler_for(Side::kTarget);
  }

  void apply(Example& example, Random& random) const override {
    for (const Side side : kSides) {
      if (samplers_[side])
        example.tokens[side] = samplers_[side]->resplit(example.tokens[side], random);
    }
  }

 private:
  // Null for a side that keeps its stored split.
  BothSides<std::shared_ptr<const SubwordSampler>> samplers_;
};

}  // namespace attend
