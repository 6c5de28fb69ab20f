#include <filesystem>

#include "launcher/commands/run_arguments.h"

namespace attend {

Action define_distil(CLI::App& command) {
  command.alias("distill");
  command.description(
      "Trains a small, quick student on a teacher's translations. Given its run again it resumes.");
  command.footer("Example:\n  attend distil teacher --data data --out student train.minutes=30");
  const auto arguments = std::make_shared<DistilArguments>();
  DistilRequest& teaching = arguments->teaching;
  const auto add_word = [arguments = arguments.get()](const std::string& word) {
    std::error_code absent;
    const bool is_setting = word.find('=') != word.npos && !std::filesystem::exists(word, absent);
    (is_setting ? arguments->request.overrides : arguments->teaching.teachers).push_back(word);
  };
  command
      .add_option(
          "teachers",
          "The teacher, or several as an ensemble; and key=value for the student's settings")
      ->each(add_word)
      ->expected(1, -1)
      ->allow_extra_args()
      ->take_all()
      ->required();
  add_run_options(command, *arguments);
  arguments->request.config = "student";
  command
      .add_option("--config", arguments->request.config,
                  "The student's YAML file, or student, student-tiny or student-base; by default "
                  "student, which suits its size to the data and the time")
      ->option_text("CONFIG");
  command
      .add_option("--text", teaching.texts,
                  "Further text in the source's language, for the teacher to translate; may be "
                  "repeated")
      ->allow_extra_args(false)
      ->option_text("FILE");
  add_count(command, "--splices", teaching.splices, {0, 100},
            "New sources to splice for each source of the data; by default up to 4, if the student "
            "has time for many epochs");
  add_number(command, "--beam", teaching.beam, {1, 1000},
             "The teacher's hypotheses for each source, of which the best by chrF is kept");
  command.add_option("--tag", teaching.tag, "For the teacher, as in attend translate")
      ->option_text("TAG");
  command.add_option("--prefix", teaching.prefix, "For the teacher, as in attend translate")
      ->option_text("TEXT");
  add_force_flag(command, teaching.guard, "Accept a teacher that does not seem to fit the data");

  return [arguments] {
    if (arguments->teaching.teachers.empty())
      throw InputError("a teacher is required. See attend distil --help");
    return run_in_engine(*arguments);
  };
}

}  // namespace attend
