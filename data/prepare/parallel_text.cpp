#include "data/prepare/parallel_text.h"

#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "core/base/errors.h"
#include "core/base/files.h"
#include "core/base/progress.h"

namespace attend {
namespace {

// Without pairs at the end of the files.
TextChunk read_chunk(PairReader& reader) {
  constexpr size_t kMostBytes = 1 << 20;
  constexpr size_t kMostPairs = 4096;
  TextChunk chunk{.first_line = reader.pairs_read() + 1};
  const auto size = [&] { return static_cast<uint32_t>(chunk.text.size()); };
  for (TextPair pair;
       size() < kMostBytes && chunk.pairs.size() < kMostPairs && reader.next(pair);) {
    TextChunk::Pair& place = chunk.pairs.emplace_back(size(), size(), size(), reader.flaw());
    if (place.flaw != Flaw::kNone) continue;
    chunk.text += pair.source;
    place.middle = size();
    chunk.text += pair.target;
    place.end = size();
  }
  return chunk;
}

using ChunkHeader = std::array<int64_t, 3>;  // first line, pairs, bytes

void store_chunk(const TextChunk& chunk, std::ostream& file) {
  const ChunkHeader header{chunk.first_line, std::ssize(chunk.pairs), std::ssize(chunk.text)};
  file.write(reinterpret_cast<const char*>(header.data()), sizeof header);
  file.write(reinterpret_cast<const char*>(chunk.pairs.data()),
             std::ssize(chunk.pairs) * sizeof(TextChunk::Pair));
  file.write(chunk.text.data(), std::ssize(chunk.text)).flush();
}

TextChunk load_chunk(std::istream& file) {
  ChunkHeader header{};
  file.read(reinterpret_cast<char*>(header.data()), sizeof header);
  TextChunk chunk{header[0], std::vector<TextChunk::Pair>(header[1]), std::string(header[2], '\0')};
  file.read(reinterpret_cast<char*>(chunk.pairs.data()),
            std::ssize(chunk.pairs) * sizeof(TextChunk::Pair));
  file.read(chunk.text.data(), std::ssize(chunk.text));
  return chunk;
}

}  // namespace

void ParallelText::keep_for_second_reading(const fs::path& file) {
  const bool is_piped = !can_be_read_twice(files_.source) ||
                        (!files_.target.empty() && !can_be_read_twice(files_.target));
  if (is_piped) copy_ = file;
}

void ParallelText::read(const std::string& label, const std::function<void(TextChunk)>& take) {
  Progress progress(label);
  const auto pass_on = [&](TextChunk chunk, std::optional<double> fraction) {
    progress.update(fmt::format("{} pairs", chunk.first_line - 1), fraction);
    take(std::move(chunk));
  };

  if (is_copied_) {
    std::ifstream copy(*copy_, std::ios::binary);
    const auto bytes = static_cast<int64_t>(fs::file_size(*copy_));
    while (copy.tellg() < bytes) {
      TextChunk chunk = load_chunk(copy);
      if (!copy) throw Error("cannot read {}: {}", *copy_, std::strerror(errno));
      pass_on(std::move(chunk), static_cast<double>(copy.tellg()) / bytes);
    }
    fs::remove(*copy_);
    return;
  }

  std::ofstream copy;
  if (copy_) copy.open(*copy_, std::ios::binary);
  PairReader reader(files_);
  for (TextChunk chunk = read_chunk(reader); !chunk.pairs.empty(); chunk = read_chunk(reader)) {
    if (copy_) store_chunk(chunk, copy);
    if (!copy) throw Error("cannot write {}: {}", *copy_, std::strerror(errno));
    pass_on(std::move(chunk), reader.fraction_read());
  }
  is_copied_ = copy_.has_value();
}

}  // namespace attend
