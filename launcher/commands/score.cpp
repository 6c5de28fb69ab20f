#include <fmt/ranges.h>

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "core/errors.h"
#include "core/json_file.h"
#include "core/log.h"
#include "data/text/sentence_reader.h"
#include "data/text/utf8.h"
#include "decode/bleu.h"
#include "decode/chrf.h"
#include "launcher/commands/commands.h"

namespace attend {
namespace {

struct ScoreOptions {
  std::vector<std::string> references;
  std::string input = "-";
  std::string system;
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

// The settings, under sacreBLEU's names for them.
std::string signature(size_t references) {
  return fmt::format(
      "BLEU|nrefs:{0}|case:mixed|eff:no|tok:13a|smooth:exp|version:attend-{1} "
      "chrF2|nrefs:{0}|case:mixed|eff:yes|nc:{2}|nw:0|space:no|version:attend-{1}",
      references, ATTEND_VERSION, kChrfOrder);
}

std::string as_json(const BleuCounts& bleu, const ChrfCounts& chrf, size_t references) {
  return to_text({{"bleu", bleu_score(bleu)},
                  {"chrf", chrf_score(chrf)},
                  {"signature", signature(references)},
                  {"precisions", ngram_precisions(bleu)},
                  {"brevity_penalty", brevity_penalty(bleu)},
                  {"hypothesis_length", bleu.hypothesis_length},
                  {"reference_length", bleu.reference_length}});
}

std::string as_lines(const BleuCounts& bleu, const ChrfCounts& chrf, size_t references) {
  return fmt::format(
      "BLEU {:.2f}  (precisions {:.1f}, brevity penalty {:.3f}, {} tokens against {})\n"
      "chrF {:.2f}\n{}\n",
      bleu_score(bleu), fmt::join(ngram_precisions(bleu), "/"), brevity_penalty(bleu),
      bleu.hypothesis_length, bleu.reference_length, chrf_score(chrf), signature(references));
}

int score(const ScoreOptions& options) {
  if (std::ranges::count(options.references, "-") + (options.input == "-" ? 1 : 0) > 1) {
    throw InputError("standard input can be only one of the texts: name files for the others");
  }
  // The references come first, so that a wrong name does not wait for a translation to end.
  std::vector<TextFile> references = read_references(options.references);
  SentenceReader input(options.input, Role::kHypothesis, options.system);
  TextFile hypotheses = read_text(input);
  for (const TextFile& reference : references)
    drop_blank_lines_past(reference.lines.size(), hypotheses);
  for (TextFile& reference : references) {
    drop_blank_lines_past(hypotheses.lines.size(), reference);
    check_parallel(hypotheses, reference);
    warn_of_decomposed_accents(reference);
  }
  warn_of_decomposed_accents(hypotheses);

  BleuCounts bleu;
  ChrfCounts chrf;
  std::vector<std::string> alternatives(references.size());
  for (size_t line = 0; line < hypotheses.lines.size(); ++line) {
    for (size_t i = 0; i < references.size(); ++i) alternatives[i] = references[i].lines[line];
    bleu += count_bleu(hypotheses.lines[line], alternatives);
    chrf += count_chrf(hypotheses.lines[line], alternatives);
  }
  fmt::print("{}", (options.json ? as_json : as_lines)(bleu, chrf, references.size()));
  return kDone;
}

}  // namespace

void add_score_command(CommandLine& command_line) {
  const auto options = std::make_shared<ScoreOptions>();
  Command command =
      command_line.add_command("score", "Scores by BLEU and chrF, as sacreBLEU does by default.",
                               "attend translate run --input test.en | attend score test.de");
  command
      .add("REF", options->references, "Reference translations, as untokenized text, SGML or XML")
      .required();
  command.add("--input", options->input, "The translations to score (default: standard input)")
      .shown_as("HYP");
  command.add("--system", options->system, "Whose output to take from a WMT XML file")
      .shown_as("NAME");
  command.add("--json", options->json, "Print JSON, with every digit");
  command.on_run([options] { return score(*options); });
}

}  // namespace attend
