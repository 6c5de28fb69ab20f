#include "data/prepare/encoding_pool.h"

#include <deque>
#include <future>

namespace attend {
namespace {

struct EncodedChunk {
  TokenIds ids;                    // of all sentences, end to end
  std::vector<EncodedPair> pairs;  // which view `ids`
};

EncodedChunk encode_chunk(const TextChunk& text, Encoder& encoder,
                          const Vocabularies& vocabularies) {
  EncodedChunk chunk;
  std::vector<size_t> ends;
  for (const TextChunk::Pair& pair : text.pairs) {
    for (const Side side : kSides) {
      encoder.append(text.sentence(pair, side), side, chunk.ids);
      ends.push_back(chunk.ids.size());
    }
  }
  size_t begin = 0;
  for (auto end = ends.begin(); const TextChunk::Pair& pair : text.pairs) {
    EncodedPair encoded{.line = pair.line, .flaw = pair.flaw, .is_held_out = pair.is_held_out};
    for (const Side side : kSides) {
      encoded.ids[side] = std::span(chunk.ids).subspan(begin, *end - begin);
      encoded.hash[side] = sentence_hash(encoded.ids[side], side, vocabularies);
      encoded.bytes[side] = std::ssize(text.sentence(pair, side));
      begin = *end++;
    }
    chunk.pairs.push_back(encoded);
  }
  return chunk;
}

}  // namespace

EncodingPool::EncodingPool(const Vocabularies& vocabularies, int64_t threads)
    : vocabularies_(vocabularies), encoders_(threads) {}

void EncodingPool::encode(ParallelText& text, const std::string& label,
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
                                   std::ref(*encoder), std::cref(vocabularies_)));
    pass_on(done);
  });
  while (!in_flight.empty()) pass_on(oldest());
}

}  // namespace attend
