#include "data/vocabulary/encoder.h"

#include <algorithm>
#include <cstring>

#include "core/base/hash.h"

namespace attend {
namespace {

constexpr size_t kBuckets = 1 << 17;  // 16 MiB

void extend(TokenIds& ids, std::span<const TokenId> more) {
  for (const TokenId id : more) ids.push_back(id);
}

}  // namespace

Encoder::Encoder(const Vocabularies& vocabularies)
    : vocabularies_(vocabularies), buckets_(kBuckets) {}

[[gnu::flatten]] void Encoder::append(std::string_view text, Side side, TokenIds& ids) {
  // A mark in the text itself counts as a space only at the end of what is encoded.
  // A tag counts as one only at the start.
  const auto holds = [&](std::string_view part) { return text.find(part) != text.npos; };
  if (!vocabularies_[side].encodes_words_alone() || holds(kWordMark) ||
      (vocabularies_.has_tags() && holds("<"))) {
    return extend(ids, vocabularies_.encode(text, side));
  }
  // Most buckets are not in the CPU's cache, so all of a sentence's are fetched at once.
  const uint8_t segmenter = side == Side::kTarget && !vocabularies_.is_joint() ? 1 : 0;
  words_.clear();
  for (size_t begin = 0, end = 0; begin < text.size(); begin = ++end) {
    end = std::min(text.find(' ', begin), text.size());
    if (end == begin) continue;
    const std::string_view word = text.substr(begin, end - begin);
    Bucket& bucket = buckets_[(hash64(word) + segmenter) % kBuckets];
    __builtin_prefetch(&bucket);
    words_.push_back({word, segmenter, &bucket});
  }
  // With room for a whole Word::ids after each word, those are copied without a loop.
  size_t end = ids.size();
  ids.resize(end + words_.size() * Word::kMostPieces);
  for (const Lookup& word : words_) end = put_word(word, side, ids, end);
  ids.resize(end);
}

size_t Encoder::put_word(const Lookup& lookup, Side side, TokenIds& ids, size_t begin) {
  const auto [word, segmenter, place_of_word] = lookup;
  Bucket& bucket = *place_of_word;
  for (Word& known : bucket) {
    if (known.segmenter != segmenter || known.bytes != word.size() ||
        std::memcmp(known.text.data(), word.data(), word.size()) != 0) {
      continue;
    }
    std::memcpy(&ids[begin], known.ids.data(), sizeof known.ids);
    const size_t end = begin + known.pieces;
    if (&known != &bucket.front()) std::swap(known, bucket.front());
    return end;
  }
  const TokenIds pieces = vocabularies_.encode(word, side);
  ids.resize(ids.size() + pieces.size());
  std::ranges::copy(pieces, ids.data() + begin);
  Word& place = bucket.back();
  if (word.size() <= place.text.size() && pieces.size() <= place.ids.size()) {
    place = {static_cast<uint8_t>(word.size()), static_cast<uint8_t>(pieces.size()), segmenter};
    std::ranges::copy(word, place.text.begin());
    std::ranges::copy(pieces, place.ids.begin());
  }
  return begin + pieces.size();
}

}  // namespace attend
