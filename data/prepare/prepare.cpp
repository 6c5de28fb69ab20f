#include "data/prepare/prepare.h"

#include <algorithm>
#include <bit>

#include "core/base/errors.h"
#include "core/base/files.h"
#include "core/base/hash.h"
#include "core/base/log.h"
#include "core/base/progress.h"
#include "core/base/threads.h"
#include "data/align/text_aligner.h"
#include "data/prepare/audit.h"
#include "data/prepare/corpus_writer.h"
#include "data/prepare/encoding_pool.h"
#include "data/prepare/evaluation_audit.h"
#include "data/prepare/held_out.h"
#include "data/prepare/memory_directions.h"
#include "data/prepare/pair_linker.h"
#include "data/prepare/survey_audit.h"
#include "data/vocabulary/extension.h"

namespace attend {
namespace {

std::vector<LabelledFiles*> all_texts(PrepareOptions& options) {
  std::vector<LabelledFiles*> all;
  for (auto* kind : {&options.training, &options.validation, &options.test}) {
    for (LabelledFiles& text : *kind) all.push_back(&text);
  }
  return all;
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
void add_to_content_hash(const EncodedPair& pair, std::span<const TokenId> tag, Hasher& content) {
  static_assert(std::endian::native == std::endian::little);
  for (const Side side : kSides) {
    const auto length = static_cast<int32_t>(tag.size() + pair.ids[side].size());
    content.add(&length, sizeof length);
    content.add(std::exchange(tag, {}));
    content.add(pair.ids[side]);
  }
}

std::vector<EvaluationText> read_evaluation_sets(const PrepareOptions& options,
                                                 std::span<ParallelText> corpora) {
  using Kind = EvaluationText::Kind;
  std::vector<EvaluationText> sets;
  sets.reserve(options.validation.size() + options.test.size() + 2);
  for (const LabelledFiles& text : options.validation) sets.emplace_back(Kind::kValidation, text);
  for (const LabelledFiles& text : options.test) sets.emplace_back(Kind::kTest, text);
  const auto add = [&](Kind kind, const Split& split, const auto& pairs, size_t first) {
    if (!pairs.empty()) sets.emplace(sets.begin() + first + split.place, kind, split.name, pairs);
  };
  const auto [validation, test] =
      hold_out(corpora, options.split_validation.pairs, options.split_test.pairs);
  add(Kind::kTest, options.split_test, test, options.validation.size());
  add(Kind::kValidation, options.split_validation, validation, 0);
  return sets;
}

// A set's tag that no corpus has gets no piece: a model could not learn what it means.
Vocabularies with_given_tags(const Vocabularies& vocabularies, PrepareOptions& options) {
  std::vector<std::string> tags;
  for (const LabelledFiles& text : options.training) {
    if (!text.labels.tag.empty()) tags.push_back(text.labels.tag);
  }
  const Vocabularies extended = with_tags(vocabularies, tags);
  for (const LabelledFiles* text : all_texts(options)) {
    if (text->labels.tag.empty() || extended.source().has_piece(text->labels.tag)) continue;
    throw InputError("{} has the tag {}, but no training corpus has: is it mistyped?",
                     text->files.name(), text->labels.tag);
  }
  return extended;
}

// A test set may get its tag later, from translate.
void tag_like_training(EvaluationText& set, const SourceTags& tags,
                       const Vocabularies& vocabularies, Guard guard) {
  if (!tags.is_one_needed() || set.kind() == EvaluationText::Kind::kTest) return;
  const int64_t count = set.tag_the_untagged(tags.implied(), vocabularies);
  if (count == 0 || !tags.implied().empty()) return;
  guard.refuse(
      "{} validation source(s) in {} have no tag, and every training pair has one of {}: add --tag "
      "after that set",
      count, set.origin(), tags.listed());
}

Cleaner cleaner_for(const CleaningRules& rules, const Vocabularies& vocabularies,
                    std::span<const EvaluationText> sets) {
  Cleaner cleaner(rules, vocabularies);
  for (const EvaluationText& set : sets) {
    for (const BothSides<uint64_t>& hash : set.hashes()) {
      for (const Side side : kSides) cleaner.add_evaluation_sentence(hash[side]);
    }
  }
  return cleaner;
}

// Shows `audit` each pair that is kept.
void write_training(std::span<ParallelText> corpora, const Vocabularies& vocabularies,
                    const PrepareOptions& options, Cleaner cleaner, const fs::path& folder,
                    const std::function<void(const EncodedPair&)>& audit, DataManifest& manifest) {
  const int64_t threads = options.threads.value_or(default_text_threads());
  EncodingPool pool(vocabularies, threads);
  Hasher content;
  std::optional<WordAligner> aligner;
  if (options.aligns) aligner = learn_aligner(corpora, word_breaks_of(vocabularies), threads);
  for (ParallelText& text : corpora) {
    const auto& [given_name, tag, alignments] = text.labels();
    const CorpusName name =
        CorpusName::of("train", std::to_string(manifest.training.size() + 1), given_name);
    const TokenIds tag_ids = vocabularies.encode(tag, Side::kSource);
    CorpusWriter writer(folder, name, vocabularies, options.shard_tokens);
    CorpusAudit corpus_audit;
    PairLinker linker(vocabularies, alignments, aligner ? &*aligner : nullptr);
    pool.encode(text, "Encoding " + name.name, linker, [&](const EncodedPair& pair) {
      if (options.stop != nullptr && *options.stop) throw PrepareStopped();
      const TokenLinks links = linker.next(pair);
      const std::optional<DropReason> dropped = cleaner.reason_to_drop(pair, tag_ids);
      corpus_audit.add(pair, dropped);
      if (dropped) return;
      audit(pair);
      writer.add(pair.ids, tag, links);
      add_to_content_hash(pair, tag_ids, content);
    });
    linker.finish();
    CorpusRecord& record = manifest.training.emplace_back(writer.finish());
    record.counts.dropped = corpus_audit.dropped();
    corpus_audit.report(record, text.files().name(), options.cleaning, options.guard);
  }
  manifest.content_hash = content.hex();
}

// Writes all but the manifest into `folder`.
DataManifest write_data(std::span<ParallelText> corpora, std::span<EvaluationText> sets,
                        const Vocabularies& without_tags, PrepareOptions& options,
                        const fs::path& folder) {
  const Vocabularies vocabularies =
      with_given_tags(with_tags(without_tags, tags_in_text(corpora)), options);
  DataManifest manifest{.max_length = options.cleaning.max_length.value_or(kMaxLengthByDefault),
                        .vocabulary_size = vocabularies.source().size(),
                        .vocabulary_fingerprint = vocabularies.fingerprint()};
  for (const std::string& file : vocabularies.save(folder)) {
    manifest.vocabulary_files.push_back(FileRecord::of(folder, file));
  }

  for (EvaluationText& set : sets) set.encode(vocabularies);
  TrainingAudit training_audit(
      {vocabularies.source().unknown_id(), vocabularies.target().unknown_id()});
  EvaluationAudit evaluation_audit(sets, vocabularies);
  const auto audit = [&](const EncodedPair& pair) {
    training_audit.add(pair);
    evaluation_audit.add(pair);
  };
  write_training(corpora, vocabularies, options, cleaner_for(options.cleaning, vocabularies, sets),
                 folder, audit, manifest);
  const CorpusCounts total = total_of(manifest.training);
  if (total.pairs == 0 && total.dropped.at("overlap") > 0) {
    throw InputError(
        "no training pairs are left, since the validation and test sets hold their sentences: give "
        "other sets, or add --keep-overlap");
  }
  if (total.pairs == 0) {
    throw InputError(
        "no training pairs are left: each side must be UTF-8 text of 1 to {} tokens (--max-length)",
        manifest.max_length);
  }
  if (!total.tags.known.empty()) log::info("Tags: {}", total.tags.listed());
  for (EvaluationText& set : sets) {
    tag_like_training(set, total.tags, vocabularies, options.guard);
    auto& records = set.kind() == EvaluationText::Kind::kTest ? manifest.test : manifest.validation;
    records.push_back(set.write(folder, records.size() + 1, vocabularies, options.shard_tokens));
  }
  training_audit.report(options.vocabulary.ready.has_value(), options.guard);
  evaluation_audit.report(options.guard);
  return manifest;
}

}  // namespace

DataManifest prepare(PrepareOptions options) {
  const Stopwatch stopwatch;
  std::vector<ParallelFiles> inputs;
  for (const LabelledFiles* text : all_texts(options)) inputs.push_back(text->files);
  for (const LabelledFiles& text : options.training) {
    if (!text.labels.alignments.empty()) inputs.push_back({{text.labels.alignments}});
  }
  check_inputs(inputs);
  give_memories_one_direction(all_texts(options));
  const WriteLock lock(StagingFolder::path_for(options.out).replace_extension("lock"), options.out);
  StagingFolder staging(options.out, what_to_do_with_existing(options));
  const fs::path& folder = staging.path();
  std::vector<ParallelText> corpora;
  corpora.reserve(options.training.size());
  for (const LabelledFiles& text : options.training) {
    corpora.emplace_back(text, folder / fmt::format("piped-{}", corpora.size()));
  }
  std::vector<EvaluationText> sets = read_evaluation_sets(options, corpora);

  const Vocabularies vocabularies = choose_vocabulary(options.vocabulary, corpora);
  for (ParallelText& corpus : corpora) {
    corpus.survey();
    report_survey(corpus, options.guard);
  }
  check_one_direction(corpora, options.guard);

  DataManifest manifest = write_data(corpora, sets, vocabularies, options, folder);
  manifest.write(folder);
  what_to_do_with_existing(options);  // again, since files may have come meanwhile
  staging.publish();
  log::info("Wrote {} in {}: {} training pairs, a vocabulary of {} pieces", options.out,
            format_duration(stopwatch.seconds()), total_of(manifest.training).pairs,
            vocabularies.are_separate()
                ? fmt::format("{} source and {} target", manifest.vocabulary_size,
                              vocabularies.target().size())
                : fmt::to_string(manifest.vocabulary_size));
  return manifest;
}

}  // namespace attend
