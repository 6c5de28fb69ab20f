#include "launcher/commands/text_arguments.h"

#include <fmt/format.h>

#include <algorithm>
#include <regex>

#include "core/source_tags.h"

namespace attend {

void TextArguments::add_options(CLI::App& command) {
  constexpr double kMostHeldOut = 100'000;
  const auto add_files = [&](const char* option, auto* kind, const char* help) {
    const auto add = [=, this](const std::vector<std::string>& paths) {
      (last_kind_ = kind)->push_back({option, paths});
    };
    command.add_option_function<std::vector<std::string>>(option, add, help)
        ->trigger_on_parse()
        ->option_text("SRC [TGT]");
  };
  const auto add_split = [&](const char* option, auto* kind, const char* help) {
    const auto add = [=, this](int64_t pairs) {
      (last_kind_ = kind)->push_back({option, {}, pairs});
    };
    command.add_option_function<int64_t>(option, add, help)
        ->trigger_on_parse()
        ->check(between(1, kMostHeldOut))
        ->option_text("N");
  };
  const auto add_label = [&](const char* option, auto set, const char* help) {
    command.add_option_function<std::string>(option, std::bind_front(set, this), help)
        ->trigger_on_parse()
        ->option_text("TEXT");
  };
  add_files("--train", &training,
            "Training text, a sentence a line, or one file with both sides; may be repeated");
  add_files("--valid", &validation, "Validation text; may be repeated");
  add_files("--test", &test, "Test text, which training is checked against; may be repeated");
  add_split("--split-valid", &validation,
            "Take so many pairs out of the training text, for validation");
  add_split("--split-test", &test, "And so many for the test");
  add_label("--name", &TextArguments::name_last, "Names the corpus or set that it follows");
  add_label("--tag", &TextArguments::tag_last,
            "A token to put before each source of that one, such as '>>fr<<' or '<BT>'");
  command
      .add_option_function<std::string>(
          "--alignments", std::bind_front(&TextArguments::align_last, this),
          "Word links such as 3-4 to store, a line for each pair of the --train that it follows")
      ->trigger_on_parse()
      ->option_text("FILE");
}

std::string& TextArguments::label_of_last(const char* option, std::string Labels::* label) {
  if (last_kind_ == nullptr) {
    throw CLI::ValidationError(option,
                               "it must follow the --train, --valid or --test that it is for");
  }
  std::string& value = last_kind_->back().labels.*label;
  if (value.empty()) return value;
  throw CLI::ValidationError(option, "it is given twice for one " + last_kind_->back().option);
}

// A name becomes part of files' names, and a value of train.best_on.
void TextArguments::name_last(const std::string& name) {
  static const std::regex plain("[A-Za-z][-_.A-Za-z0-9]{0,63}");
  static const std::regex taken("first|mean|null|(train|valid|test)[0-9]*", std::regex::icase);
  std::string& label = label_of_last("--name", &Labels::name);
  const auto refuse = [&](std::string_view why) {
    throw CLI::ValidationError("--name", fmt::format("'{}' {}", name, why));
  };
  if (!std::regex_match(name, plain)) {
    refuse("must begin with a letter, and have at most 64 of A-Z, a-z, 0-9, '-', '_' and '.'");
  }
  if (std::regex_match(name, taken)) refuse("has a meaning already: choose another");
  const auto has_it = [&](const TextArgument& text) { return text.labels.name == name; };
  if (std::ranges::any_of(*last_kind_, has_it)) refuse("names two texts of one kind");
  label = name;
}

void TextArguments::align_last(const std::string& file) {
  if (last_kind_ != &training || file.empty())
    throw CLI::ValidationError("--alignments",
                               "it must name a file, after the --train that it is for");
  label_of_last("--alignments", &Labels::alignments) = file;
}

void TextArguments::tag_last(const std::string& tag) {
  std::string& label = label_of_last("--tag", &Labels::tag);
  if (last_kind_->back().split_pairs > 0) {
    throw CLI::ValidationError("--tag", "a pair that is split off keeps the tag of its corpus");
  }
  if (!can_be_new_tag(tag)) {
    throw CLI::ValidationError(
        "--tag",
        fmt::format(
            "'{}' must be like '>>fr<<' or '<BT>', in ASCII, and none of <s> </s> <unk> <pad>",
            tag));
  }
  label = tag;
}

}  // namespace attend
