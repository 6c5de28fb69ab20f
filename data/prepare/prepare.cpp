#include "data/prepare/prepare.h"

#include <sched.h>

#include <algorithm>
#include <bit>
#include <thread>

#include "core/base/errors.h"
#include "core/base/files.h"
#include "core/base/hash.h"
#include "core/base/log.h"
#include "core/base/progress.h"
#include "data/prepare/audit.h"
#include "data/prepare/corpus_writer.h"
#include "data/prepare/encoding_pool.h"
#include "data/prepare/evaluation_audit.h"
#include "data/prepare/held_out.h"

namespace attend {
namespace {

// One thread reads for all of them, and more would only hold memory.
int64_t default_threads() {
  constexpr int64_t kMostThreads = 16;
  cpu_set_t cores;
  const int64_t usable = sched_getaffinity(0, sizeof cores, &cores) == 0
                             ? CPU_COUNT(&cores)
                             : std::thread::hardware_concurrency();
  return std::clamp<int64_t>(usable, 1, kMostThreads);
}

// A mistyped name should not wait for the files before it to be read.
void check_inputs(const PrepareOptions& options) {
  std::vector<ParallelFiles> all = options.training;
  if (options.validation) all.push_back(*options.validation);
  if (options.test) all.push_back(*options.test);
  std::vector<std::string> paths;
  for (const ParallelFiles& files : all) {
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

StagingFolder::Existing what_to_do_with_existing(const PrepareOptions& options) {
  if (!DataManifest::is_in(options.out)) return StagingFolder::Existing::kRefuse;
  if (!options.overwrite) {
    throw InputError("{} already exists: add --overwrite, or choose another name", options.out);
  }
  const std::vector<FileRecord> ours = DataManifest::read(options.out).files();
  for (const fs::directory_entry& entry : fs::directory_iterator(options.out)) {
    const fs::path& file = entry.path();
    if (file.filename() == DataManifest::kFile) continue;
    if (std::ranges::count(ours, file.filename().string(), &FileRecord::name) > 0) continue;
    throw InputError("--overwrite would lose {}, which prepare did not write: move it", file);
  }
  return StagingFolder::Existing::kReplace;
}

// Each side as its length and then its ids, all little-endian 32-bit integers.
void add_to_content_hash(const EncodedPair& pair, Hasher& content) {
  static_assert(std::endian::native == std::endian::little);
  for (const Side side : kSides) {
    const auto length = static_cast<int32_t>(pair.ids[side].size());
    content.add(&length, sizeof length);
    content.add(pair.ids[side]);
  }
}

std::vector<EvaluationText> read_evaluation_sets(const PrepareOptions& options,
                                                 std::span<ParallelText> corpora) {
  using Kind = EvaluationText::Kind;
  std::vector<EvaluationText> sets;
  if (options.validation) sets.emplace_back(Kind::kValidation, *options.validation);
  if (options.test) sets.emplace_back(Kind::kTest, *options.test);
  auto [validation, test] = hold_out(corpora, options.split_validation, options.split_test);
  if (!validation.empty()) sets.emplace_back(Kind::kValidation, std::move(validation));
  if (!test.empty()) sets.emplace_back(Kind::kTest, std::move(test));
  return sets;
}

Cleaner cleaner_for(const CleaningRules& rules, std::span<const EvaluationText> sets) {
  Cleaner cleaner(rules);
  for (const EvaluationText& set : sets) {
    for (const TokenPair& pair : set.ids()) {
      for (const Side side : kSides) cleaner.add_evaluation_sentence(pair[side]);
    }
  }
  return cleaner;
}

// Shows `audit` each pair that is kept.
void write_training(std::span<ParallelText> corpora, const Vocabulary& vocabulary,
                    const PrepareOptions& options, Cleaner cleaner, const fs::path& folder,
                    const std::function<void(const EncodedPair&)>& audit, DataManifest& manifest) {
  EncodingPool pool(vocabulary, options.threads.value_or(default_threads()));
  Hasher content;
  for (ParallelText& text : corpora) {
    const std::string name = fmt::format("train{}", manifest.training.size() + 1);
    CorpusWriter writer(folder, name, vocabulary.size(), options.shard_tokens);
    CorpusAudit corpus_audit;
    pool.encode(text, "Encoding " + name, [&](const EncodedPair& pair) {
      const std::optional<DropReason> dropped = cleaner.reason_to_drop(pair);
      corpus_audit.add(pair, dropped);
      if (dropped) return;
      audit(pair);
      writer.add(pair.ids);
      add_to_content_hash(pair, content);
    });
    CorpusRecord& record = manifest.training.emplace_back(writer.finish());
    record.counts.dropped = corpus_audit.dropped();
    corpus_audit.report(record, text.files().name());
  }
  manifest.content_hash = content.hex();
}

}  // namespace

DataManifest prepare(const PrepareOptions& options) {
  const Stopwatch stopwatch;
  check_inputs(options);
  const WriteLock lock(StagingFolder::path_for(options.out).replace_extension("lock"), options.out);
  StagingFolder staging(options.out, what_to_do_with_existing(options));
  const fs::path& folder = staging.path();
  std::vector<ParallelText> corpora;
  corpora.reserve(options.training.size());
  for (const ParallelFiles& files : options.training) {
    corpora.emplace_back(files, folder / fmt::format("piped-{}", corpora.size()));
  }
  std::vector<EvaluationText> sets = read_evaluation_sets(options, corpora);

  const Vocabulary vocabulary = choose_vocabulary(options.vocabulary, corpora);
  DataManifest manifest{.max_length = options.cleaning.max_length,
                        .vocabulary_size = vocabulary.size(),
                        .vocabulary_fingerprint = vocabulary.fingerprint()};
  for (const std::string& file : vocabulary.save(folder)) {
    manifest.vocabulary_files.push_back(FileRecord::of(folder, file));
  }

  for (EvaluationText& set : sets) set.encode(vocabulary);
  TrainingAudit training_audit(vocabulary.unknown_id());
  EvaluationAudit evaluation_audit(sets, vocabulary.size());
  const auto audit = [&](const EncodedPair& pair) {
    training_audit.add(pair);
    evaluation_audit.add(pair);
  };
  write_training(corpora, vocabulary, options, cleaner_for(options.cleaning, sets), folder, audit,
                 manifest);
  const int64_t pairs = total_of(manifest.training).pairs;
  if (pairs == 0) {
    throw InputError(
        "no training pairs are left: each side must be UTF-8 text of 1 to {} tokens (--max-length)",
        options.cleaning.max_length);
  }
  for (const EvaluationText& set : sets) {
    (set.kind() == EvaluationText::Kind::kTest ? manifest.test : manifest.validation)
        .push_back(set.write(folder, vocabulary.size(), options.shard_tokens));
  }
  training_audit.report();
  evaluation_audit.report();

  manifest.write(folder);
  what_to_do_with_existing(options);  // again, since files may have come meanwhile
  staging.publish();
  log::info("Wrote {} in {}: {} training pairs, a vocabulary of {} pieces", options.out,
            format_duration(stopwatch.seconds()), pairs, vocabulary.size());
  return manifest;
}

}  // namespace attend
