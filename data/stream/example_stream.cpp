#include "data/stream/example_stream.h"

#include "data/stream/noise/noise_transforms.h"
#include "data/stream/reverse_pairs.h"
#include "data/stream/subword_sampling.h"

namespace attend {

ExampleStream::ExampleStream(const Dataset& data, const DataConfig& config, int64_t length_limit,
                             bool has_links)
    : data_(data),
      seed_(config.seed),
      longest_(longest_sentence(data.training(), config, length_limit)) {
  if (config.both_directions_epochs > 0)
    transforms_.push_back({"reverse", std::make_unique<ReversePairs>(config)});
  if (has_links) links_.emplace(data);
  std::shared_ptr<PairEditor> editor;
  for (const NoiseDescription& noise : kNoises) {
    const double rate = noise_rate(noise.kind, config.noise, data.vocabularies());
    if (rate == 0) continue;
    if (!editor) editor = std::make_shared<PairEditor>(data, config);
    transforms_.push_back({noise.key, noise_transform(noise.kind, editor), rate});
  }
  if (config.subword_dropout > 0) {
    transforms_.push_back(
        {"subwords", std::make_unique<SubwordSampling>(data.vocabularies(), config)});
  }
  for (const auto& [name, rate] : config.extra_transforms) {
    transforms_.push_back(
        {name, Transforms::make("train.extra_transforms", name, {data.vocabularies(), rate})});
  }
}

int64_t ExampleStream::longest_sentence(const Corpus& corpus, const DataConfig& config,
                                        int64_t length_limit) {
  const int64_t stored = 1 + std::max(corpus.longest(Side::kSource), corpus.longest(Side::kTarget));
  return std::min(config.max_length_growth() * stored, length_limit);
}

PackedBatch ExampleStream::pack(const GlobalBatch& step, Range pairs) const {
  const Vocabularies& vocabularies = data_.vocabularies();
  PackedBatch batch;
  for (int64_t index = pairs.begin; index < pairs.end; ++index) {
    const Example example = example_at(step, index);
    batch.source.add(example.tokens.source, vocabularies.source().end_id());
    batch.target.add(example.tokens.target, vocabularies.target().end_id());
    for (const auto& [name, values] : example.side_arrays) {
      if (values.size() != example.tokens.target.size() + 1)
        throw Error("the side array {} does not fit its target", name);
      batch.side_arrays[name].resize(batch.target.size());
      std::ranges::copy(values, batch.side_arrays[name].end() - std::ssize(values));
    }
  }
  for (auto& [name, values] : batch.side_arrays) values.resize(batch.target.size());
  return batch;
}

Example ExampleStream::example_at(const GlobalBatch& step, int64_t index) const {
  const Corpus& corpus = data_.training();
  const int64_t pair = step.pairs[index];
  Example example{
      .tokens = {corpus.sentence(pair, Side::kSource), corpus.sentence(pair, Side::kTarget)},
      .pair = pair,
      .epoch = step.start.epoch};
  if (!has_known_ids(example)) {
    throw InputError(
        "{} is damaged: a shard holds ids that its vocabulary lacks. attend inspect --verify finds "
        "it",
        data_.folder());
  }
  TokenLinks links = links_ ? links_->of_stored(example) : TokenLinks();
  for (const auto& [name, transform, rate] : transforms_) {
    Random random(derive_key(name, {seed_, static_cast<uint64_t>(example.epoch),
                                    static_cast<uint64_t>(step.start.pair + index)}));
    if (rate && random.uniform() >= *rate) continue;
    Example changed = example;
    transform->apply(changed, random);
    if (!has_known_ids(changed)) throw Error("the transform {} wrote an id that is no token", name);
    if (std::max(std::ssize(changed.tokens.source), std::ssize(changed.tokens.target)) >= longest_)
      continue;
    if (links_) links = links_->carried(links, example.tokens, changed.tokens);
    example = std::move(changed);
  }
  if (links_) {
    std::vector<float>& places = example.side_arrays[kAlignmentArray];
    for (const int32_t link : links) places.push_back(static_cast<float>(link + 1));
    places.push_back(static_cast<float>(example.tokens.source.size() + 1));  // </s> to </s>
  }
  return example;
}

bool ExampleStream::has_known_ids(const Example& example) const {
  return std::ranges::all_of(kSides, [&](Side side) {
    const int64_t size = data_.vocabularies()[side].size();
    return std::ranges::all_of(example.tokens[side],
                               [&](TokenId id) { return id >= 0 && id < size; });
  });
}

}  // namespace attend
