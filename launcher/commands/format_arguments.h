#pragma once

#include "data/pairs/pair_reader.h"
#include "launcher/commands/commands.h"

namespace attend {

// --format, --columns and --plain-text: how to read files of parallel text.
class FormatArguments {
 public:
  void add_options(CLI::App& command) {
    add_table_options(command, "files with both sides");
    add_plain_text_flag(command, form_);
  }

  // Only --format and --columns. Their help says that they are for the `files`.
  std::array<CLI::Option*, 2> add_table_options(CLI::App& command, const std::string& files) {
    return {
        add_choice(command, "--format", format_, pair_formats(),
                   "Of " + files + ": tsv, csv, jsonl, tmx or xliff; by default by the extension"),
        command
            .add_option("--columns", columns_,
                        "Source and target there: numbers, or header cells, keys or languages")
            ->option_text("SRC,TGT")};
  }

  ParallelFiles files(const BothSides<std::string>& paths) const {
    return {paths, Columns::parse(columns_), format_, form_};
  }

  // The same for the `paths` that follow `option`, which must be one or two.
  ParallelFiles files_of(std::string_view option, const std::vector<std::string>& paths) const {
    if (paths.empty() || paths.size() > 2 || paths.back().empty()) {
      throw InputError("{} takes two files, or one with both sides, but has '{}'", option,
                       fmt::join(paths, "', '"));
    }
    return files({paths.front(), paths.size() == 2 ? paths.back() : ""});
  }

 private:
  std::string columns_;
  std::optional<PairFormat> format_;
  TextForm form_ = TextForm::kAny;
};

}  // namespace attend
