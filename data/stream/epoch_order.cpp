#include "data/stream/epoch_order.h"

#include <cmath>

namespace attend {
namespace {

int64_t draws_from(const Corpus& corpus, std::span<const double> weights, size_t part) {
  return std::llround(corpus.parts()[part].pairs * (weights.empty() ? 1.0 : weights[part]));
}

}  // namespace

int64_t pairs_per_epoch(const Corpus& corpus, std::span<const double> weights) {
  int64_t pairs = 0;
  for (size_t part = 0; part < corpus.parts().size(); ++part) {
    pairs += draws_from(corpus, weights, part);
  }
  return pairs;
}

EpochOrder::EpochOrder(const Corpus& corpus, std::span<const double> weights, uint64_t seed,
                       int64_t epoch)
    : size_(pairs_per_epoch(corpus, weights)),
      shuffle_(size_, derive_key("order", {seed, static_cast<uint64_t>(epoch)})) {
  int64_t first_pair = 0;
  for (const CorpusCounts& part : corpus.parts()) {
    const int64_t pairs = part.pairs;
    const uint64_t key = derive_key("sample", {seed, static_cast<uint64_t>(epoch), parts_.size()});
    parts_.push_back({first_pair, pairs, draws_from(corpus, weights, parts_.size()), {pairs, key}});
    first_pair += pairs;
  }
}

int64_t EpochOrder::operator[](int64_t place) const {
  int64_t draw = shuffle_[place];
  auto part = parts_.begin();
  for (; draw >= part->draws; ++part) draw -= part->draws;
  const bool is_in_whole_pass = draw / part->pairs < part->draws / part->pairs;
  return part->first_pair +
         (is_in_whole_pass ? draw % part->pairs : part->sample[draw % part->pairs]);
}

}  // namespace attend
