#include "data/prepare.h"

#include <fmt/ranges.h>
#include <sched.h>

#include <algorithm>
#include <bit>
#include <deque>
#include <future>
#include <thread>

#include "core/errors.h"
#include "core/files.h"
#include "core/hash.h"
#include "core/log.h"
#include "core/progress.h"
#include "data/corpus_writer.h"
#include "data/learn_bpe.h"
#include "data/utf8.h"
#include "data/vocabulary.h"

namespace attend {
namespace {

// Why a training pair is dropped, as the manifest spells it.
constexpr const char* kEmpty = "empty";
constexpr const char* kInvalidUtf8 = "invalid_utf8";
constexpr const char* kTooLong = "too_long";

struct EncodedChunk {
  std::vector<TokenPair> kept;
  std::vector<const char*> drop_reasons;  // one for each pair that is not kept
};

int64_t usable_cores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
  return std::max(1U, std::thread::hardware_concurrency());
}

// A mistyped name should not wait for the files before it to be read.
void check_inputs(const PrepareOptions& options) {
  std::vector<std::string> paths;
  for (const auto& [source, target] : options.training) paths.insert(paths.end(), {source, target});
  if (const auto& files = options.validation) {
    paths.insert(paths.end(), {files->source, files->target});
  }
  for (const std::string& path : paths) {
    check_readable(path);
    if (!can_be_read_twice(path) && std::ranges::count(paths, path) > 1) {
      throw InputError("'{}' is given twice, but a pipe can be read only once", path);
    }
  }
}

std::vector<TextPair> read_validation_text(const ParallelFiles& files) {
  std::vector<TextPair> pairs;
  PairReader reader(files);
  for (TextPair pair; reader.next(pair);) pairs.push_back(pair);
  if (pairs.empty()) {
    throw InputError("{} and {} have no lines: give others, or leave out --valid", files.source,
                     files.target);
  }
  return pairs;
}

// Learning a vocabulary and encoding each read the text, so pipes are copied into `folder`.
std::vector<ParallelFiles> spool_pipes(std::vector<ParallelFiles> corpora, const fs::path& folder) {
  for (size_t i = 0; i < corpora.size(); ++i) {
    if (can_be_read_twice(corpora[i].source) && can_be_read_twice(corpora[i].target)) continue;
    corpora[i] = spool(corpora[i], folder / std::to_string(i));
  }
  return corpora;
}

Vocabulary load_vocabulary(const fs::path& model_or_folder) {
  if (fs::is_directory(model_or_folder)) return Vocabulary::load(model_or_folder);
  return Vocabulary(Segmenter(read_file(model_or_folder), model_or_folder));
}

TokenPair encode(const TextPair& pair, const Vocabulary& vocabulary) {
  return {vocabulary.encode(pair.source, Side::kSource),
          vocabulary.encode(pair.target, Side::kTarget)};
}

// Enough text to be worth a thread. Empty at the end of the files.
std::vector<TextPair> read_chunk(PairReader& reader) {
  constexpr size_t kChunkBytes = 1 << 18;
  std::vector<TextPair> chunk;
  size_t bytes = 0;
  for (TextPair pair; bytes < kChunkBytes && reader.next(pair);) {
    bytes += sizeof pair + pair.source.size() + pair.target.size();
    chunk.push_back(pair);
  }
  return chunk;
}

EncodedChunk encode_and_clean(const std::vector<TextPair>& chunk, const Vocabulary& vocabulary,
                              int64_t max_length) {
  EncodedChunk encoded;
  for (const TextPair& text : chunk) {
    if (!is_valid_utf8(text.source) || !is_valid_utf8(text.target)) {
      encoded.drop_reasons.push_back(kInvalidUtf8);
      continue;
    }
    TokenPair pair = encode(text, vocabulary);
    if (pair.source.empty() || pair.target.empty()) {
      encoded.drop_reasons.push_back(kEmpty);
    } else if (std::max(std::ssize(pair.source), std::ssize(pair.target)) > max_length) {
      encoded.drop_reasons.push_back(kTooLong);
    } else {
      encoded.kept.push_back(std::move(pair));
    }
  }
  return encoded;
}

// Each side as its length and then its ids, all little-endian 32-bit integers.
void add_to_content_hash(const TokenPair& pair, Hasher& content) {
  static_assert(std::endian::native == std::endian::little);
  for (const Side side : kSides) {
    const auto length = static_cast<int32_t>(pair[side].size());
    content.add(&length, sizeof length);
    content.add(std::span(pair[side]));
  }
}

// This thread reads and writes while others encode. Chunks are written in the order in which they
// were read, so the number of threads leaves no trace.
CorpusRecord write_training_corpus(const std::string& name, const ParallelFiles& files,
                                   const Vocabulary& vocabulary, const PrepareOptions& options,
                                   const fs::path& folder, Hasher& content) {
  CorpusWriter writer(folder, name, vocabulary.size(), options.shard_tokens);
  std::map<std::string, int64_t> dropped{{kEmpty, 0}, {kInvalidUtf8, 0}, {kTooLong, 0}};
  std::deque<std::future<EncodedChunk>> in_flight;
  const auto write_oldest = [&] {
    const EncodedChunk chunk = in_flight.front().get();
    in_flight.pop_front();
    for (const char* reason : chunk.drop_reasons) ++dropped[reason];
    for (const TokenPair& pair : chunk.kept) {
      writer.add(pair);
      add_to_content_hash(pair, content);
    }
  };

  const int64_t threads = options.threads.value_or(usable_cores());
  Progress progress("Encoding " + name);
  PairReader reader(files);
  for (auto chunk = read_chunk(reader); !chunk.empty(); chunk = read_chunk(reader)) {
    if (std::ssize(in_flight) == threads) write_oldest();
    in_flight.push_back(std::async(std::launch::async, encode_and_clean, std::move(chunk),
                                   vocabulary, options.max_length));
    progress.update(fmt::format("{} pairs", reader.pairs_read()), reader.fraction_read());
  }
  while (!in_flight.empty()) write_oldest();

  CorpusRecord record = writer.finish();
  record.counts.dropped = std::move(dropped);
  return record;
}

// Every pair is kept, so that scores are those of the whole set.
ValidationRecord write_validation_set(const std::string& name, const std::vector<TextPair>& pairs,
                                      const Vocabulary& vocabulary, const PrepareOptions& options,
                                      const fs::path& folder) {
  CorpusWriter writer(folder, name, vocabulary.size(), options.shard_tokens);
  for (const TextPair& pair : pairs) writer.add(encode(pair, vocabulary));
  ValidationRecord record{.corpus = writer.finish()};
  for (const Side side : kSides) {
    std::string text;
    for (const TextPair& pair : pairs) text.append(pair[side]).push_back('\n');
    const std::string file = fmt::format("{}.{}.txt", name, name_of(side));
    write_file(folder / file, text);
    record.text[side] = FileRecord::of(folder, file);
  }
  return record;
}

// "29000 pairs, 401210 source and 412774 target tokens; dropped 2 empty, 1 too_long"
std::string describe(const CorpusCounts& counts) {
  std::vector<std::string> drops;
  for (const auto& [reason, count] : counts.dropped) {
    if (count > 0) drops.push_back(fmt::format("{} {}", count, reason));
  }
  return fmt::format("{} pairs, {} source and {} target tokens{}{}", counts.pairs,
                     counts.tokens.source, counts.tokens.target, drops.empty() ? "" : "; dropped ",
                     fmt::join(drops, ", "));
}

}  // namespace

DataManifest prepare(const PrepareOptions& options) {
  const Stopwatch stopwatch;
  check_inputs(options);
  StagingFolder staging(options.out);
  const fs::path& folder = staging.path();
  const fs::path spool_folder = folder / "spool";
  std::vector<TextPair> validation_text;
  if (options.validation) validation_text = read_validation_text(*options.validation);

  const std::vector<ParallelFiles> corpora =
      options.vocabulary ? options.training : spool_pipes(options.training, spool_folder);
  const Vocabulary vocabulary =
      options.vocabulary
          ? load_vocabulary(*options.vocabulary)
          : Vocabulary(learn_bpe(corpora, options.vocabulary_size, options.sample_pairs));
  DataManifest manifest{.max_length = options.max_length,
                        .vocabulary_size = vocabulary.size(),
                        .vocabulary_fingerprint = vocabulary.fingerprint()};
  for (const std::string& file : vocabulary.save(folder)) {
    manifest.vocabulary_files.push_back(FileRecord::of(folder, file));
  }

  Hasher content;
  for (const ParallelFiles& files : corpora) {
    const std::string name = fmt::format("train{}", manifest.training.size() + 1);
    manifest.training.push_back(
        write_training_corpus(name, files, vocabulary, options, folder, content));
    log::info("{}: {}", name, describe(manifest.training.back().counts));
  }
  manifest.content_hash = content.hex();
  const int64_t pairs = total_of(manifest.training).pairs;
  if (pairs == 0) {
    throw InputError(
        "no training pairs are left: each side must be UTF-8 text of 1 to {} tokens (--max-length)",
        options.max_length);
  }

  if (options.validation) {
    manifest.validation.push_back(
        write_validation_set("valid", validation_text, vocabulary, options, folder));
    log::info("valid: {}", describe(manifest.validation.back().corpus.counts));
  }
  fs::remove_all(spool_folder);
  manifest.write(folder);
  staging.publish();
  log::info("Wrote {} in {}: {} training pairs, a vocabulary of {} pieces", options.out,
            format_duration(stopwatch.seconds()), pairs, vocabulary.size());
  return manifest;
}

}  // namespace attend
