#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <iostream>

#include "checkpoint/model_files.h"
#include "core/base/files.h"
#include "core/base/log.h"
#include "core/config/settings.h"
#include "core/device/cores.h"
#include "decode/load_model.h"
#include "decode/translate_text.h"
#include "launcher/commands/commands.h"
#include "launcher/devices.h"

namespace attend {
namespace {

struct TranslateArguments {
  std::vector<std::string> models;
  std::string input = "-";
  std::string output = "-";
  SearchOptions search;
  std::optional<int64_t> n_best;
  std::optional<double> length_ratio;
  SplittingOptions splitting;
  bool sample = false;
  int64_t seed = 1;
  SamplingOptions sampling;
  std::string given;
  bool by_token = false;
  bool remove_bpe = false;
  int64_t batch_tokens = 0;
  std::string device = "auto";
  std::string precision = "auto";
  std::optional<int64_t> threads;
};

// --device and --precision take the words of their settings in `train`.
TrainConfig hardware_settings(const TranslateArguments& arguments) {
  Config config;
  const std::vector<Setting> settings = settings_of(config);
  for (const auto& [name, value] :
       {std::pair("device", arguments.device), {"precision", arguments.precision}}) {
    const Setting& setting =
        *std::ranges::find(settings, fmt::format("train.{}", name), &Setting::key);
    if (!setting.set(value)) {
      throw InputError("--{} is '{}', but must be {}", name, value, setting.expected);
    }
  }
  return config.train;
}

// "-" is standard output. A file keeps its old content until there is something to write.
class TextOutput {
 public:
  explicit TextOutput(const std::string& path) : path_(path) {
    if (path != "-") file_.open(path, std::ios::binary | std::ios::app);
    if (!file_) fail();
  }

  void write(std::string_view text) {
    if (!std::exchange(has_begun_, true) && file_.is_open() && fs::is_regular_file(path_)) {
      fs::resize_file(path_, 0);
    }
    if (!((file_.is_open() ? file_ : std::cout) << text << std::flush)) fail();
  }

 private:
  [[noreturn]] void fail() const {
    throw Error("cannot write {}: {}", path_ == "-" ? "standard output" : path_,
                std::strerror(errno));
  }

  std::string path_;
  std::ofstream file_;
  bool has_begun_ = false;
};

SearchOptions search_options(const TranslateArguments& arguments) {
  SearchOptions search = arguments.search;
  search.n_best = arguments.n_best.value_or(1);
  if (!arguments.sample && search.n_best > search.beam) {
    throw InputError("--n-best is {0}, but the beam holds only {1}: add --beam {0}", search.n_best,
                     search.beam);
  }
  return search;
}

TextOptions text_options(const TranslateArguments& arguments, const Vocabulary& vocabulary) {
  TextOptions options{.joins_subwords = arguments.remove_bpe && vocabulary.is_pre_split(),
                      .n_best_rows = arguments.n_best.has_value(),
                      .splitting = arguments.splitting};
  if (arguments.sample) {
    options.sampling = arguments.sampling;
    options.sampling->seed = arguments.seed;
  }
  return options;
}

int run(const TranslateArguments& arguments) {
  SearchOptions search = search_options(arguments);
  const TrainConfig hardware = hardware_settings(arguments);
  for (const std::string& input : {arguments.input, arguments.given}) {
    if (!input.empty()) check_readable(input);
    if (std::error_code absent;
        arguments.output != "-" && fs::is_regular_file(arguments.output, absent) &&
        fs::equivalent(input == "-" ? "/dev/stdin" : input, arguments.output, absent)) {
      throw InputError("{} is both an input and --output: the input would be lost",
                       arguments.output);
    }
  }
  if (arguments.input == "-" && arguments.given == "-") {
    throw InputError("standard input can be only one of the texts: name a file for the other");
  }
  prepare_to_compute(arguments.threads);
  const at::Device device =
      uses_gpus(hardware.device, "--device cpu") ? claim_gpu(0, hardware) : at::kCPU;

  const Vocabulary vocabulary = Vocabulary::load(find_model(arguments.models.front()));
  std::vector<std::unique_ptr<Transformer>> owned;
  std::vector<const Transformer*> models;
  for (const std::string& path : arguments.models) {
    const fs::path folder = find_model(path);
    search.lengths.add(Manifest::read(folder).target_lengths);
    owned.push_back(load_model(folder, vocabulary, device, hardware.precision));
    models.push_back(owned.back().get());
  }
  if (arguments.length_ratio) search.lengths = {*arguments.length_ratio, /*longest=*/INT32_MAX};

  TextOutput output(arguments.output);
  const WriteText write = [&](std::string_view text) { output.write(text); };
  const Translator translator(models, vocabulary, search, arguments.batch_tokens);
  if (arguments.given.empty()) {
    SentenceReader input(arguments.input);
    translate_text(translator, vocabulary, input, text_options(arguments, vocabulary), write);
  } else {
    score_text(translator, vocabulary, {{arguments.input, arguments.given}}, arguments.by_token,
               write);
  }
  return kDone;
}

// What an output may be, and what is translated at once. `score` takes none of it.
void add_output_options(CLI::App& command, TranslateArguments& arguments, CLI::Option* score) {
  command
      .add_option("--max-length-ratio", arguments.length_ratio,
                  "An output has at most this times its source's tokens, and the extra ones; by "
                  "default what the training pairs needed")
      ->check(between(0, 100))
      ->option_text("R")
      ->excludes(score);
  command.add_option("--max-length-extra", arguments.search.extra_length, "Those extra tokens")
      ->check(between(0, kMostTokensOfSentence))
      ->capture_default_str()
      ->excludes(score);
  command
      .add_option("--no-repeat-ngram", arguments.search.bans.repeated_ngram,
                  "Never write the same N tokens in a row twice; 0 allows it")
      ->check(between(0, 1000))
      ->option_text("N")
      ->excludes(score);
  command.add_flag("--no-unk", arguments.search.bans.unknown, "Never write <unk>")->excludes(score);
  command
      .add_flag("--split-sentences", arguments.splitting.splits_sentences,
                "Translate each sentence of a line by itself")
      ->excludes(score);
  command
      .add_option("--source-language", arguments.splitting.language,
                  "Whose abbreviations end no sentence; en by default")
      ->option_text("CODE");
}

}  // namespace

Action define_translate(CLI::App& command) {
  command.description("Translates text, a line for each line.");
  command.footer("Example:\n  attend translate model --input test.en --output test.de");
  const auto arguments = std::make_shared<TranslateArguments>();
  command
      .add_option("models", arguments->models,
                  "A checkpoint, an averaged model or a run; several are an ensemble")
      ->required();
  command.add_option("--input", arguments->input, "Source text; by default standard input")
      ->option_text("FILE");
  command.add_option("--output", arguments->output, "By default standard output")
      ->option_text("FILE");
  command.add_option("--beam", arguments->search.beam, "Hypotheses kept; 1 is greedy search")
      ->check(between(1, 1000))
      ->capture_default_str();
  command.add_option("--alpha", arguments->search.alpha, "Exponent of the length penalty")
      ->check(between(0, 10))
      ->capture_default_str();
  add_choice(command, "--length-penalty", arguments->search.penalty,
             {{"paper", LengthPenalty::kPaper}, {"power", LengthPenalty::kPower}},
             "paper: ((5 + length) / 6)^alpha; power: length^alpha");
  CLI::Option* const n_best =
      command
          .add_option("--n-best", arguments->n_best,
                      "List so many for each line: line number, score, log-probability and text")
          ->check(between(1, 1000))
          ->option_text("N");
  CLI::Option* const sample = command.add_flag("--sample", arguments->sample,
                                               "Draw each token at random, in place of search");
  command.add_option("--seed", arguments->seed, "Of the draws")
      ->check(between(0, 4294967295.0))
      ->capture_default_str()
      ->needs(sample);
  command.add_option("--temperature", arguments->sampling.temperature, "Divides the logits")
      ->check(between(0.01, 100))
      ->capture_default_str()
      ->needs(sample);
  command
      .add_option("--top-k", arguments->sampling.top_k, "Draw among so many likeliest; 0 is all")
      ->check(between(0, 1e6))
      ->capture_default_str()
      ->needs(sample);
  CLI::Option* const score =
      command
          .add_option("--score", arguments->given,
                      "Do not translate, but list the scores of these translations")
          ->option_text("FILE")
          ->excludes(sample)
          ->excludes(n_best);
  command
      .add_flag("--by-token", arguments->by_token,
                "List each token's log-probability, in place of the text")
      ->needs(score);
  add_output_options(command, *arguments, score);
  command.add_flag("--remove-bpe", arguments->remove_bpe,
                   "Join the subwords of a model that was trained on pre-split text");
  command
      .add_option("--batch-tokens", arguments->batch_tokens,
                  "Source tokens times the beam, at once; 0 suits the device")
      ->check(between(0, 1e6))
      ->capture_default_str();
  command.add_option("--device", arguments->device, "auto, cuda or cpu");
  command.add_option("--precision", arguments->precision, "auto, fp32, bf16, tf32 or fastest");
  command.add_option("--threads", arguments->threads, "By default one a core")
      ->check(between(1, 4096))
      ->option_text("N");

  return [arguments] { return run(*arguments); };
}

}  // namespace attend
