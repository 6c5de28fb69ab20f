#pragma once

#include "data/pairs/pair_reader.h"
#include "launcher/commands/commands.h"

namespace attend {

// --format, --columns and --plain-text: how to read files of parallel text.
class FormatArguments {
 public:
  void add_options(CLI::App& command) {
    add_choice(
        command, "--format", format_, pair_formats(),
        "Of files with both sides: tsv, csv, jsonl, tmx or xliff; by default by their extension");
    command
        .add_option("--columns", columns_,
                    "Source and target in such files: numbers, or header cells, keys or languages")
        ->option_text("SRC,TGT");
    add_plain_text_flag(command, form_);
  }

  ParallelFiles files(const BothSides<std::string>& paths) const {
    return {paths, Columns::parse(columns_), format_, form_};
  }

 private:
  std::string columns_;
  std::optional<PairFormat> format_;
  TextForm form_ = TextForm::kAny;
};

}  // namespace attend
