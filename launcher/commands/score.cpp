#include <fmt/ranges.h>

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "core/base/errors.h"
#include "core/base/json_file.h"
#include "core/base/log.h"
#include "core/base/utf8.h"
#include "data/text/sentence_reader.h"
#include "launcher/commands/commands.h"
#include "score/bootstrap.h"
#include "score/chrf.h"
#include "score/diagnosis.h"

namespace attend {
namespace {

struct ScoreArguments {
  std::vector<std::string> references;
  std::string input = "-";
  std::string system;
  TextForm form = TextForm::kAny;
  bool keeps_accents = false;
  bool lowercase = false;
  std::optional<BleuTokens> tokenize;
  bool interval = false;
  std::string other;
  int64_t resamples = 1000;
  bool json = false;
};

struct TextFile {
  std::string name;
  std::vector<std::string> lines;
};

TextFile read_text(SentenceReader& reader) {
  TextFile file{.name = reader.name()};
  LineExamples with_bad_bytes;
  for (std::string line; reader.next(line);) {
    if (reader.flaw() == Flaw::kOverlong) {
      throw InputError("{}, line {}: {}", file.name, reader.lines_read(), describe(reader.flaw()));
    }
    if (reader.flaw() == Flaw::kInvalidUtf8) with_bad_bytes.add(reader.lines_read());
    file.lines.push_back(line);
  }
  warn_of_flaw(Flaw::kInvalidUtf8, with_bad_bytes, file.name, kReadAsReplacement);
  return file;
}

struct Texts {
  std::vector<TextFile> references;  // a WMT test set may hold several
  std::vector<TextFile> systems;     // --input, and then any --compare

  std::vector<TextFile*> all() {
    std::vector<TextFile*> files;
    for (auto* kind : {&systems, &references}) {
      for (TextFile& file : *kind) files.push_back(&file);
    }
    return files;
  }
};

// The references come first, so that a wrong name does not wait for a translation to end.
Texts read_texts(const ScoreArguments& arguments) {
  Texts texts;
  for (const std::string& path : arguments.references) {
    SentenceReader reader(path, arguments.form, Role::kReference);
    do {
      texts.references.push_back(read_text(reader));
    } while (reader.next_version());
  }
  SentenceReader input(arguments.input, arguments.form, Role::kHypothesis, arguments.system);
  texts.systems.push_back(read_text(input));
  if (!arguments.other.empty()) {
    SentenceReader other(arguments.other, arguments.form, Role::kHypothesis);
    texts.systems.push_back(read_text(other));
  }
  return texts;
}

// To sacreBLEU the two spellings of an accented letter are different letters. That does no harm
// while all texts spell alike, or differ in a few lines. Returns whether they did not, and are now
// all in NFC.
bool compose_if_forms_differ(Texts& texts) {
  int64_t fewest = INT64_MAX;  // the fewest lines with decomposed accents in any text
  int64_t most = 0;            // the most such lines, in a text that has them by habit
  for (const TextFile* file : texts.all()) {
    const int64_t count = std::ranges::count_if(
        file->lines, [](const std::string& line) { return composed(line) != line; });
    const bool is_habit =
        count >= 10 ? 50 * count > std::ssize(file->lines)
                    : count > 1 && std::ranges::none_of(file->lines, has_composed_accents);
    fewest = std::min(fewest, count);
    if (is_habit) most = std::max(most, count);
  }
  if (10 * fewest >= most) return false;
  for (TextFile* file : texts.all())
    std::ranges::transform(file->lines, file->lines.begin(), composed);
  log::info("The texts spell their accents differently, so all are compared in NFC");
  return true;
}

void drop_blank_lines_past(size_t count, TextFile& file) {
  while (file.lines.size() > count && is_blank(file.lines.back())) file.lines.pop_back();
}

void check_parallel(const TextFile& hypotheses, const TextFile& reference) {
  if (hypotheses.lines.size() != reference.lines.size()) {
    throw InputError(
        "{} has {} lines, but {} has {}: give one translation for each line of the reference, "
        "empty ones too",
        hypotheses.name, hypotheses.lines.size(), reference.name, reference.lines.size());
  }
  if (hypotheses.lines.empty()) {
    throw InputError("{} and {} have no lines: give at least one sentence to score",
                     hypotheses.name, reference.name);
  }
}

// Whoever names a tokenizer has thought about it, and gets no such check.
void check_is_detokenized(Texts& texts) {
  for (const TextFile* file : texts.all()) {
    if (!is_split_into_subwords(file->lines)) continue;
    throw InputError(
        "{} is still split into subwords: join them first, as translate --remove-bpe does. To "
        "score it as it is, name a tokenizer with --tokenize",
        file->name);
  }
  for (const TextFile* file : texts.all()) {
    if (!is_tokenized(file->lines)) continue;
    return log::warn(
        "{} seems to be tokenized, so its BLEU cannot be compared with published ones: detokenize "
        "it, as sacremoses detokenize does, or give --tokenize none if all the texts are so",
        file->name);
  }
}

// The settings, under sacreBLEU's names for them.
std::string signature(const BleuOptions& options, size_t references, bool is_composed) {
  return fmt::format(
      "BLEU|nrefs:{0}|case:{3}|eff:no|tok:{4}|smooth:exp{5}|version:attend-{1} "
      "chrF2|nrefs:{0}|case:mixed|eff:yes|nc:{2}|nw:0|space:no{5}|version:attend-{1}",
      references, ATTEND_VERSION, kChrfOrder, options.lowercase ? "lc" : "mixed",
      name_of(options.tokens), is_composed ? "|norm:nfc" : "");
}

struct SystemCounts {
  std::vector<BleuCounts> bleu;  // of each sentence
  ChrfCounts chrf;
};

SystemCounts count_system(TextFile hypotheses, std::vector<TextFile> references,
                          const BleuOptions& options) {
  for (const TextFile& reference : references) {
    drop_blank_lines_past(reference.lines.size(), hypotheses);
  }
  for (TextFile& reference : references) {
    drop_blank_lines_past(hypotheses.lines.size(), reference);
    check_parallel(hypotheses, reference);
  }

  SystemCounts counts;
  std::vector<std::string> alternatives(references.size());
  for (size_t line = 0; line < hypotheses.lines.size(); ++line) {
    for (size_t i = 0; i < references.size(); ++i) alternatives[i] = references[i].lines[line];
    counts.bleu.push_back(count_bleu(hypotheses.lines[line], alternatives, options));
    counts.chrf += count_chrf(hypotheses.lines[line], alternatives);
  }
  return counts;
}

std::string as_lines(const Json& scores) {
  const auto number = [&](const char* name) { return scores.at(name).get<double>(); };
  std::string text = fmt::format(
      "BLEU {:.2f}  (precisions {:.1f}, brevity penalty {:.3f}, {} tokens against {})\n"
      "chrF {:.2f}\n",
      number("bleu"), fmt::join(scores.at("precisions").get<std::vector<double>>(), "/"),
      number("brevity_penalty"), scores.at("hypothesis_length").dump(),
      scores.at("reference_length").dump(), number("chrf"));
  if (scores.contains("bleu_interval")) {
    text += fmt::format("95% interval of BLEU: {:.2f}\n",
                        fmt::join(scores.at("bleu_interval").get<std::vector<double>>(), " to "));
  }
  if (scores.contains("p_value")) {
    text += fmt::format("The other system has BLEU {:.2f}; paired bootstrap p = {:.4f}\n",
                        number("other_bleu"), number("p_value"));
  }
  return text + scores.at("signature").get<std::string>() + "\n";
}

int run(const ScoreArguments& options) {
  if (std::ranges::count(options.references, "-") + int{options.input == "-"} +
          int{options.other == "-"} >
      1) {
    throw InputError("standard input can be only one of the texts: name files for the others");
  }
  if (options.tokenize == BleuTokens::kHyphenSplit) {
    log::info("Hyphen-split BLEU approximates the paper's, and reads higher than sacreBLEU");
  }
  Texts texts = read_texts(options);
  const bool is_composed = !options.keeps_accents && compose_if_forms_differ(texts);
  if (!options.tokenize) check_is_detokenized(texts);
  const auto& [references, systems] = texts;
  const BleuOptions bleu_options{
      options.lowercase,
      options.tokenize ? *options.tokenize : fitting_tokenizer(references.front().lines)};
  const SystemCounts counts = count_system(systems.front(), references, bleu_options);

  const BleuCounts bleu = total_of(counts.bleu);
  Json scores{{"bleu", bleu_score(bleu)},
              {"chrf", chrf_score(counts.chrf)},
              {"signature", signature(bleu_options, references.size(), is_composed)},
              {"precisions", ngram_precisions(bleu)},
              {"brevity_penalty", brevity_penalty(bleu)},
              {"hypothesis_length", bleu.hypothesis_length},
              {"reference_length", bleu.reference_length}};
  if (options.interval) {
    const auto [low, high] = bleu_interval(counts.bleu, options.resamples);
    scores["bleu_interval"] = {low, high};
  }
  if (!options.other.empty()) {
    SystemCounts other = count_system(systems.back(), references, bleu_options);
    other.bleu.resize(counts.bleu.size());  // they can differ only in blank lines at the end
    scores["other_bleu"] = bleu_score(total_of(other.bleu));
    scores["p_value"] = paired_p_value(counts.bleu, other.bleu, options.resamples);
  }
  fmt::print("{}", options.json ? to_text(scores) : as_lines(scores));
  return kDone;
}

}  // namespace

Action define_score(CLI::App& command) {
  const auto options = std::make_shared<ScoreArguments>();
  command.description("Scores by BLEU and chrF, as sacreBLEU does.");
  command.footer("Example:\n  attend translate run --input test.en | attend score test.de");
  command
      .add_option("REF", options->references,
                  "Reference translations, as untokenized text, SGML or XML")
      ->required();
  command
      .add_option("--input", options->input, "The translations to score (default: standard input)")
      ->option_text("HYP");
  command.add_option("--system", options->system, "Whose output to take from a WMT XML file")
      ->option_text("NAME");
  command.add_flag("--lowercase", options->lowercase, "BLEU without regard to case");
  add_choice(command, "--tokenize", options->tokenize, bleu_tokenizers(),
             "For BLEU: 13a; zh for Chinese; char for Japanese or Thai; intl; none, for tokenized "
             "text; or hyphen-split, close to the paper's. By default one of the first three, by "
             "the references' script");
  command.add_flag("--no-normalize", options->keeps_accents,
                   "Let a composed accent differ from a decomposed one, as sacreBLEU does");
  add_plain_text_flag(command, options->form);
  command.add_flag("--interval", options->interval, "Add a 95% bootstrap interval of BLEU");
  command
      .add_option("--compare", options->other,
                  "Test the difference in BLEU to these translations, by paired bootstrap")
      ->option_text("HYP");
  add_number(command, "--resamples", options->resamples, {100, 1e6}, "For both");
  command.add_flag("--json", options->json, "Print JSON, with every digit");

  return [options] { return run(*options); };
}

}  // namespace attend
