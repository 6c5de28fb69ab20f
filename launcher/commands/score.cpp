#include <fmt/ranges.h>

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "core/base/errors.h"
#include "core/base/json_file.h"
#include "core/base/log.h"
#include "data/text/sentence_reader.h"
#include "data/text/utf8.h"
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
  for (std::string line; reader.next(line);) {
    if (reader.flaw() != Flaw::kNone) {
      throw InputError("{}, line {}: {}", file.name, reader.lines_read(), describe(reader.flaw()));
    }
    file.lines.push_back(line);
  }
  return file;
}

// A WMT test set may hold several.
std::vector<TextFile> read_references(const std::vector<std::string>& paths) {
  std::vector<TextFile> references;
  for (const std::string& path : paths) {
    SentenceReader reader(path, Role::kReference);
    do {
      references.push_back(read_text(reader));
    } while (reader.next_version());
  }
  return references;
}

// The scores stay those of sacreBLEU, to which the two forms of a letter are different letters.
void warn_of_decomposed_accents(const TextFile& file) {
  const auto is_decomposed = [](const std::string& line) { return composed(line) != line; };
  const int64_t count = std::ranges::count_if(file.lines, is_decomposed);
  if (50 * count <= std::ssize(file.lines)) return;
  log::warn(
      "{} has decomposed accents in {} lines, which do not match composed ones: uconv -x nfc "
      "converts them",
      file.name, count);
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

BleuOptions bleu_options(const ScoreArguments& options) {
  return {options.lowercase, options.tokenize.value_or(BleuTokens::k13a)};
}

// Whoever names a tokenizer has thought about it.
void warn_if_default_misleads(const TextFile& hypotheses, std::span<const TextFile> references) {
  if (const BleuTokens fitting = fitting_tokenizer(references.front().lines);
      fitting != BleuTokens::k13a) {
    log::warn(
        "{} is in a script that is written without spaces, so BLEU by words means little: give "
        "--tokenize {}",
        references.front().name, name_of(fitting));
  }
  const auto warn_of = [](const TextFile& file) {
    const std::optional<std::string> finding = leftover_preprocessing(file.lines);
    if (finding) log::warn("{} {}", file.name, *finding);
    return finding.has_value();
  };
  if (warn_of(hypotheses)) return;
  for (const TextFile& reference : references) warn_of(reference);
}

// The settings, under sacreBLEU's names for them.
std::string signature(const ScoreArguments& options, size_t references) {
  return fmt::format(
      "BLEU|nrefs:{0}|case:{3}|eff:no|tok:{4}|smooth:exp|version:attend-{1} "
      "chrF2|nrefs:{0}|case:mixed|eff:yes|nc:{2}|nw:0|space:no|version:attend-{1}",
      references, ATTEND_VERSION, kChrfOrder, options.lowercase ? "lc" : "mixed",
      name_of(bleu_options(options).tokens));
}

struct SystemCounts {
  std::vector<BleuCounts> bleu;  // of each sentence
  ChrfCounts chrf;
};

SystemCounts count_system(SentenceReader input, std::vector<TextFile> references,
                          const ScoreArguments& arguments) {
  const BleuOptions options = bleu_options(arguments);
  TextFile hypotheses = read_text(input);
  for (const TextFile& reference : references) {
    drop_blank_lines_past(reference.lines.size(), hypotheses);
  }
  for (TextFile& reference : references) {
    drop_blank_lines_past(hypotheses.lines.size(), reference);
    check_parallel(hypotheses, reference);
  }
  warn_of_decomposed_accents(hypotheses);
  if (!arguments.tokenize) warn_if_default_misleads(hypotheses, references);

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
  // The references come first, so that a wrong name does not wait for a translation to end.
  const std::vector<TextFile> references = read_references(options.references);
  std::ranges::for_each(references, warn_of_decomposed_accents);
  const SystemCounts counts = count_system(
      SentenceReader(options.input, Role::kHypothesis, options.system), references, options);

  const BleuCounts bleu = total_of(counts.bleu);
  Json scores{{"bleu", bleu_score(bleu)},
              {"chrf", chrf_score(counts.chrf)},
              {"signature", signature(options, references.size())},
              {"precisions", ngram_precisions(bleu)},
              {"brevity_penalty", brevity_penalty(bleu)},
              {"hypothesis_length", bleu.hypothesis_length},
              {"reference_length", bleu.reference_length}};
  if (options.interval) {
    const auto [low, high] = bleu_interval(counts.bleu, options.resamples);
    scores["bleu_interval"] = {low, high};
  }
  if (!options.other.empty()) {
    SystemCounts other =
        count_system(SentenceReader(options.other, Role::kHypothesis), references, options);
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
  command.description("Scores by BLEU and chrF, as sacreBLEU does by default.");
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
             "For BLEU: 13a, the default; zh for Chinese; char for Japanese or Thai; intl; none, "
             "for tokenized text; or hyphen-split, close to the paper's");
  command.add_flag("--interval", options->interval, "Add a 95% bootstrap interval of BLEU");
  command
      .add_option("--compare", options->other,
                  "Test the difference in BLEU to these translations, by paired bootstrap")
      ->option_text("HYP");
  command.add_option("--resamples", options->resamples, "For both")
      ->check(between(100, 1e6))
      ->capture_default_str();
  command.add_flag("--json", options->json, "Print JSON, with every digit");

  return [options] { return run(*options); };
}

}  // namespace attend
