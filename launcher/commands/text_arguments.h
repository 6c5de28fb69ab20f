#pragma once

#include <string>
#include <vector>

#include "data/prepare/labelled_files.h"
#include "launcher/commands/commands.h"

namespace attend {

// One --train, --valid, --test, --split-valid or --split-test, with its --name and --tag.
struct TextArgument {
  std::string option;
  std::vector<std::string> paths;
  int64_t split_pairs = 0;  // for --split-valid and --split-test: the pairs to hold out
  Labels labels;
};

// The texts of `attend prepare`, in the order of the command line.
class TextArguments {
 public:
  void add_options(CLI::App& command);

  std::vector<TextArgument> training;
  std::vector<TextArgument> validation;
  std::vector<TextArgument> test;

 private:
  std::string& label_of_last(const char* option, std::string Labels::* label);
  void name_last(const std::string& name);
  void align_last(const std::string& file);
  void tag_last(const std::string& tag);

  std::vector<TextArgument>* last_kind_ = nullptr;
};

}  // namespace attend
