#include "data/prepare/encoding_pool.h"

#include <deque>
#include <future>

namespace attend {
namespace {

struct EncodedChunk {
  std::unique_ptr<const TextChunk> text;
  TokenIds ids;                    // of all sentences, end to end
  std::vector<EncodedPair> pairs;  // which view `text` and `ids`
};

EncodedChunk encode_chunk(TextChunk given, const ParallelText& corpus, Encoder& encoder,
                          const Vocabularies& vocabularies, const PairLinker& linker) {
  EncodedChunk chunk{std::make_unique<const TextChunk>(std::move(given))};
  const TextChunk& text = *chunk.text;
  std::vector<size_t> ends;
  for (const TextChunk::Pair& pair : text.pairs) {
    for (const Side side : kSides) {
      encoder.append(text.sentence(pair, side), side, chunk.ids);
      ends.push_back(chunk.ids.size());
    }
  }
  size_t begin = 0;
  ScannedPair scanned;
  chunk.pairs.reserve(text.pairs.size());
  for (auto end = ends.begin(); const TextChunk::Pair& pair : text.pairs) {
    EncodedPair& encoded = chunk.pairs.emplace_back(pair.line, pair.flaw, pair.is_held_out);
    for (const Side side : kSides) {
      encoded.ids[side] = std::span(chunk.ids).subspan(begin, *end - begin);
      begin = *end++;
    }
    const auto [source, target] = text.sentences(pair);
    const std::string_view tag = tag_in(source, encoded.ids.source, vocabularies);
    scanned.scan(encoded.text = {after_tag(source, tag), target});
    encoded.hash = {scanned.source.hash, scanned.target.hash};
    if (!corpus.keeps_noise()) encoded.noise = corpus.rules().of_tag(tag).noise_in(scanned);
    encoded.links = linker.align(encoded);
  }
  return chunk;
}

}  // namespace

EncodingPool::EncodingPool(const Vocabularies& vocabularies, int64_t threads)
    : vocabularies_(vocabularies), encoders_(threads) {}

void EncodingPool::encode(ParallelText& text, const std::string& label, const PairLinker& linker,
                          const std::function<void(const EncodedPair&)>& take) {
  std::deque<std::future<EncodedChunk>> in_flight;
  const auto oldest = [&] {
    EncodedChunk chunk = in_flight.front().get();
    in_flight.pop_front();
    return chunk;
  };
  const auto pass_on = [&](const EncodedChunk& chunk) {
    for (const EncodedPair& pair : chunk.pairs) take(pair);
  };

  size_t started = 0;
  text.read(ParallelText::Reading::kLast, label, [&](TextChunk chunk) {
    // The encoders take turns, so the next one is free once the oldest chunk is done.
    const EncodedChunk done = in_flight.size() == encoders_.size() ? oldest() : EncodedChunk{};
    std::unique_ptr<Encoder>& encoder = encoders_[started++ % encoders_.size()];
    if (!encoder) encoder = std::make_unique<Encoder>(vocabularies_);
    in_flight.push_back(std::async(std::launch::async, encode_chunk, std::move(chunk),
                                   std::cref(text), std::ref(*encoder), std::cref(vocabularies_),
                                   std::cref(linker)));
    pass_on(done);
  });
  while (!in_flight.empty()) pass_on(oldest());
}

}  // namespace attend
