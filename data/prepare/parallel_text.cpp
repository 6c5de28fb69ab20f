#include "data/prepare/parallel_text.h"

#include <malloc.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <set>

#include "core/base/errors.h"
#include "core/base/files.h"
#include "core/base/progress.h"
#include "core/base/utf8.h"
#include "data/pairs/pair_sample.h"
#include "data/prepare/header_check.h"

namespace attend {
namespace {

// Returns a chunk without pairs at the end of the files.
TextChunk read_chunk(PairReader& reader, std::optional<HeaderCheck>& header) {
  constexpr size_t kMostBytes = 1 << 20;
  constexpr size_t kMostPairs = 4096;
  TextChunk chunk;
  const auto size = [&] { return static_cast<uint32_t>(chunk.text.size()); };
  for (TextPair pair;
       size() < kMostBytes && chunk.pairs.size() < kMostPairs && reader.next(pair);) {
    TextChunk::Pair& place = chunk.pairs.emplace_back(size(), size(), size(), reader.flaw());
    place.line = reader.line();
    if (place.flaw != Flaw::kNone) continue;
    if (header) header->add(pair, place.line);
    chunk.text += pair.source;
    place.middle = size();
    chunk.text += pair.target;
    place.end = size();
  }
  return chunk;
}

using ChunkHeader = std::array<int64_t, 2>;  // pairs, bytes

void store_chunk(const TextChunk& chunk, std::ostream& file) {
  const ChunkHeader header{std::ssize(chunk.pairs), std::ssize(chunk.text)};
  file.write(reinterpret_cast<const char*>(header.data()), sizeof header);
  file.write(reinterpret_cast<const char*>(chunk.pairs.data()),
             std::ssize(chunk.pairs) * sizeof(TextChunk::Pair));
  file.write(chunk.text.data(), std::ssize(chunk.text)).flush();
}

TextChunk load_chunk(std::istream& file) {
  ChunkHeader header{};
  file.read(reinterpret_cast<char*>(header.data()), sizeof header);
  TextChunk chunk{std::vector<TextChunk::Pair>(header[0]), std::string(header[1], '\0')};
  file.read(reinterpret_cast<char*>(chunk.pairs.data()),
            std::ssize(chunk.pairs) * sizeof(TextChunk::Pair));
  file.read(chunk.text.data(), std::ssize(chunk.text));
  return chunk;
}

}  // namespace

ParallelText::ParallelText(LabelledFiles text, fs::path copy)
    : files_(std::move(text.files)),
      labels_(std::move(text.labels)),
      keeps_noise_(text.keeps_noise) {
  const bool is_piped = !can_be_read_twice(files_.source) ||
                        (!files_.target.empty() && !can_be_read_twice(files_.target));
  if (is_piped) copy_ = std::move(copy);
}

void ParallelText::read(Reading reading, const std::string& label,
                        const std::function<void(TextChunk)>& take) {
  Progress progress(label);
  int64_t pairs = 0;
  const auto pass_on = [&](TextChunk chunk, std::optional<double> fraction) {
    progress.update(fmt::format("{} pairs", pairs), fraction);
    pairs += std::ssize(chunk.pairs);
    for (TextChunk::Pair& pair : chunk.pairs) {
      pair.is_held_out = is_held_out_ && is_held_out_(chunk.sentence(pair, Side::kSource),
                                                      chunk.sentence(pair, Side::kTarget));
    }
    take(std::move(chunk));
  };

  const bool is_first = !rules_;
  if (copy_ && !is_first) {
    std::ifstream copy(*copy_, std::ios::binary);
    const auto bytes = static_cast<int64_t>(fs::file_size(*copy_));
    while (copy.tellg() < bytes) {
      TextChunk chunk = load_chunk(copy);
      if (!copy) throw Error("cannot read {}: {}", *copy_, std::strerror(errno));
      pass_on(std::move(chunk), static_cast<double>(copy.tellg()) / bytes);
    }
    if (reading == Reading::kLast) fs::remove(*copy_);
    return;
  }

  std::ofstream copy;
  if (copy_) copy.open(*copy_, std::ios::binary);
  PairReader reader(files_);
  std::optional<HeaderCheck> header;
  if (is_first) header.emplace(files_);
  PairSample sample(CorpusRules::kPairsOfSample);
  for (TextChunk chunk = read_chunk(reader, header); !chunk.pairs.empty();
       chunk = read_chunk(reader, header)) {
    if (is_first) {
      for (const TextChunk::Pair& pair : chunk.pairs) {
        const auto [source, target] = chunk.sentences(pair);
        tag_finder_.add(source, target);
        if (!is_blank(source) && !is_blank(target)) sample.offer(source, target);
      }
    }
    if (copy_) store_chunk(chunk, copy);
    if (!copy) throw Error("cannot write {}: {}", *copy_, std::strerror(errno));
    pass_on(std::move(chunk), reader.fraction_read());
  }
  if (!is_first) return;
  rules_.emplace(sample.take_lines(), tags_in_text());
  malloc_trim(0);  // what learning the rules took would otherwise add to the peak that follows
}

void ParallelText::survey() {
  if (!rules_) read(Reading::kNotLast, "Reading " + files_.source, [](const TextChunk&) {});
}

bool ParallelText::drops_as_noise(const SentencePair& pair) const {
  thread_local ScannedPair scanned;
  return !keeps_noise_ && rules().noise_in(pair, scanned);
}

void check_inputs(std::span<const ParallelFiles> texts) {
  std::vector<std::string> paths;
  for (const ParallelFiles& files : texts) {
    paths.push_back(files.source);
    if (!files.target.empty()) paths.push_back(files.target);
  }
  for (const std::string& path : paths) {
    check_readable(path);
    if (!can_be_read_twice(path) && std::ranges::count(paths, path) > 1) {
      throw InputError("'{}' is given twice, but a pipe can be read only once", path);
    }
  }
}

void for_each_usable_pair(std::span<ParallelText> corpora, std::string_view activity,
                          const std::function<void(std::string_view, std::string_view)>& take) {
  for (ParallelText& corpus : corpora) {
    const std::string label = fmt::format("{} {}", activity, corpus.files().source);
    corpus.read(ParallelText::Reading::kNotLast, label, [&](const TextChunk& chunk) {
      for (const TextChunk::Pair& pair : chunk.pairs) {
        const auto [source, target] = chunk.sentences(pair);
        if (!pair.is_held_out && !is_blank(source) && !is_blank(target)) take(source, target);
      }
    });
  }
}

std::vector<std::string> tags_in_text(std::span<const ParallelText> corpora) {
  std::set<std::string> all;
  for (const ParallelText& corpus : corpora) {
    for (std::string& tag : corpus.tags_in_text()) all.insert(std::move(tag));
  }
  return {all.begin(), all.end()};
}

}  // namespace attend
