#include "data/prepare/prepare.h"

#include <fmt/ranges.h>

#include <memory>

#include "core/base/errors.h"
#include "core/base/files.h"
#include "data/fetch/fetched_corpus.h"
#include "launcher/commands/commands.h"
#include "launcher/commands/format_arguments.h"
#include "launcher/commands/text_arguments.h"

namespace attend {
namespace {

struct PrepareArguments {
  std::string fetched;
  TextArguments texts;
  FormatArguments format;
  std::string out;
  std::string vocabulary;
  std::string target_vocabulary;
  std::string vocabulary_size;  // a number, "auto", or empty
  PrepareOptions options;
};

LabelledFiles files_of(const TextArgument& text, const PrepareArguments& arguments) {
  return {arguments.format.files_of(text.option, text.paths), text.labels,
          !arguments.options.cleaning.drop_noise.value_or(true)};
}

// What the command line says comes before what the corpus suggests.
void add_fetched(const fs::path& folder, const Labels& labels, const PrepareArguments& arguments,
                 PrepareOptions& options) {
  const CorpusLayout corpus = FetchedCorpus::read(folder).layout;
  if (!labels.name.empty() && corpus.train.size() > 1) {
    throw InputError("{} holds {} corpora, which cannot share one --name", folder,
                     corpus.train.size());
  }
  if (!labels.alignments.empty() && corpus.train.size() > 1) {
    throw InputError("{} holds {} corpora, which cannot share one file of --alignments", folder,
                     corpus.train.size());
  }
  const auto in_folder = [&](const ParallelFiles& files) -> LabelledFiles {
    const fs::path target = files.target.empty() ? "" : folder / files.target;
    return {arguments.format.files({folder / files.source, target}), labels,
            !options.cleaning.drop_noise.value_or(!corpus.keeps_noise)};
  };
  for (const ParallelFiles& files : corpus.train) options.training.push_back(in_folder(files));
  // A corpus without a name or tag adds its validation and test sets only if there are none yet.
  const bool has_labels = !labels.name.empty() || !labels.tag.empty();
  if (corpus.valid && arguments.texts.validation.empty() &&
      (has_labels || options.validation.empty())) {
    options.validation.push_back(in_folder(*corpus.valid));
  }
  if (corpus.test && arguments.texts.test.empty() && (has_labels || options.test.empty()) &&
      options.cleaning.drop_overlap.value_or(true)) {
    options.test.push_back(in_folder(*corpus.test));
  }
  if (arguments.vocabulary_size.empty() && !options.vocabulary.size)
    options.vocabulary.size = corpus.vocabulary_size;
  if (!options.cleaning.max_ratio) options.cleaning.max_ratio = corpus.max_ratio;
}

void add_sets(const std::vector<TextArgument>& texts, const PrepareArguments& arguments,
              std::vector<LabelledFiles>& sets, Split& split) {
  for (const TextArgument& text : texts) {
    if (text.split_pairs == 0) {
      sets.push_back(files_of(text, arguments));
    } else if (split.pairs == 0) {
      split = {text.split_pairs, text.labels.name, sets.size()};
    } else {
      throw InputError("{} is given twice: give it once", text.option);
    }
  }
}

int run(const PrepareArguments& arguments) {
  PrepareOptions options = arguments.options;
  if (int64_t size = 0; CLI::detail::lexical_cast(arguments.vocabulary_size, size) && size > 0)
    options.vocabulary.size = size;
  add_sets(arguments.texts.validation, arguments, options.validation, options.split_validation);
  add_sets(arguments.texts.test, arguments, options.test, options.split_test);
  if (!arguments.fetched.empty()) add_fetched(arguments.fetched, {}, arguments, options);
  for (const TextArgument& text : arguments.texts.training) {
    if (text.paths.size() == 1 && fs::is_directory(text.paths.front())) {
      add_fetched(text.paths.front(), text.labels, arguments, options);
    } else {
      options.training.push_back(files_of(text, arguments));
    }
  }
  if (options.training.empty()) {
    throw InputError("there is no text: give --train SRC TGT, or the folder that fetch wrote");
  }
  if (const double ratio = options.cleaning.max_ratio.value_or(0); ratio > 0 && ratio < 1) {
    throw InputError("--max-ratio is {}, but must be at least 1, or 0", ratio);
  }
  if (!arguments.vocabulary.empty()) options.vocabulary.ready = arguments.vocabulary;
  if (!arguments.target_vocabulary.empty())
    options.vocabulary.ready_target = arguments.target_vocabulary;
  options.vocabulary.are_separate |=
      options.vocabulary.ready_target || options.vocabulary.target_size;
  options.out = arguments.out;
  prepare(options);
  return kDone;
}

void add_text_options(CLI::App& command, PrepareArguments& arguments) {
  command.add_option("fetched", arguments.fetched, "A folder that attend fetch wrote")
      ->option_text("FOLDER");
  arguments.texts.add_options(command);
  arguments.format.add_options(command);
}

std::string check_is_size_or_auto(const std::string& text) {
  int64_t size = 0;
  const bool is_size =
      CLI::detail::lexical_cast(text, size) && size >= 1 && size <= kLargestVocabulary;
  if (is_size || text == "auto") return "";
  return fmt::format("'{}' is neither auto nor a whole number from 1 to {}", text,
                     kLargestVocabulary);
}

void add_vocabulary_options(CLI::App& command, PrepareArguments& arguments) {
  VocabularyOptions& options = arguments.options.vocabulary;
  CLI::Option* const ready =
      command
          .add_option("--vocab", arguments.vocabulary,
                      "Use a SentencePiece .model, a fairseq dictionary, or the vocabulary of "
                      "prepared data, a run or a model")
          ->option_text("FILE_OR_MODEL");
  CLI::Option* const pre_split =
      command.add_flag("--pre-split", options.is_pre_split,
                       "The text is already tokenized or split by BPE: its words are the tokens");
  command
      .add_option("--vocab-size", arguments.vocabulary_size,
                  "Pieces to learn; by default auto, which goes by the amount of text, or a "
                  "fetched corpus's own")
      ->check(check_is_size_or_auto)
      ->option_text("N|auto")
      ->excludes(ready);
  command.add_flag("--separate-vocabs", options.are_separate,
                   "A vocabulary and an embedding table for each side, as suits two scripts");
  add_count(command, "--target-vocab-size", options.target_size, {1, kLargestVocabulary},
            "With that, pieces for the target, if not --vocab-size")
      ->excludes(ready);
  command
      .add_option("--target-vocab", arguments.target_vocabulary,
                  "With that, the target's vocabulary, and --vocab is the source's")
      ->option_text("FILE_OR_MODEL")
      ->needs(ready);
  add_choice(command, "--vocab-type", options.learning.type,
             {{"bpe", SegmenterType::kBpe}, {"unigram", SegmenterType::kUnigram}},
             "bpe, the default, or unigram")
      ->excludes(ready, pre_split);
  add_choice(command, "--normalize", options.learning.normalization,
             {{"nfc", Normalization::kNfc}, {"nfkc", Normalization::kNfkc}},
             "nfc, the default, gives text back as it was written; nfkc folds look-alikes")
      ->excludes(ready, pre_split);
  command
      .add_option("--character-coverage", options.learning.character_coverage,
                  "The share of the text's characters that get a piece; the rest take bytes")
      ->check(between(0.98, 1))
      ->option_text("SHARE")
      ->excludes(ready, pre_split);
}

}  // namespace

Action define_prepare(CLI::App& command) {
  const auto arguments = std::make_shared<PrepareArguments>();
  PrepareOptions& options = arguments->options;
  command.description("Turns parallel text into a vocabulary and token shards.");
  command.footer(
      "Example:\n  attend prepare --train train.en train.de --valid val.en val.de --out data");
  add_text_options(command, *arguments);
  command.add_option("--out", arguments->out, "The folder to create")
      ->option_text("DATA")
      ->required();
  command.add_flag("--overwrite", options.overwrite, "Replace prepared data that is there");

  add_vocabulary_options(command, *arguments);
  add_count(command, "--max-length", options.cleaning.max_length, {1, 1'000'000},
            "Drop training pairs with more source or target tokens; 250 by default");
  command
      .add_option(
          "--max-ratio", options.cleaning.max_ratio,
          "Drop those with one side more than so many times the other; 9 by default, 0 for none")
      ->check(between(0, 1e6))
      ->option_text("R");
  add_switch(command, options.cleaning.drop_noise,
             {"--drop-noise",
              "Drop untranslated pairs, wrong languages, mojibake and lines of few letters, even "
              "if they are most of a corpus"},
             {"--keep-noise", "Keep that noise, which is dropped by default"});
  command.add_flag("--dedup", options.cleaning.drop_duplicates,
                   "Drop a pair that has come before, whatever its case and punctuation");
  add_switch(
      command, options.cleaning.drop_overlap,
      {"--drop-overlap",
       "Drop those with a sentence of a validation or test set, even if they are most of a corpus"},
      {"--keep-overlap", "Keep those pairs, which are dropped by default"});
  command.add_flag(
      "--align", options.aligns,
      "Store word alignments for train.guided_alignment, where --alignments gives none");
  add_force_flag(command, options.guard,
                 "Accept text that seems misaligned, swapped or mostly lost");
  add_count(command, "--threads", options.threads, {1, 4096},
            "Threads that encode; one a core by default, up to 16");

  return [arguments] { return run(*arguments); };
}

}  // namespace attend
