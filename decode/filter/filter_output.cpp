#include "decode/filter/filter_output.h"

#include "core/base/files.h"
#include "data/pairs/pair_writer.h"
#include "data/prepare/parallel_text.h"

namespace attend {

void check_filter_files(const FilterOptions& options) {
  check_inputs({&options.input, 1});
  if (options.output.size() == 1) format_to_write(options.output.front());

  std::vector<std::string> earlier;
  for (const std::string& given : options.files_to_write()) {
    const std::string file = given == "-" ? "/dev/stdout" : given;
    check_is_no_input(given, std::array{options.input.source, options.input.target});
    for (const std::string& other_output : earlier) {
      if (are_one_file(file, other_output) || (file == other_output && file != "/dev/null"))
        throw InputError("{} is named for two outputs: give each its own file", given);
    }
    earlier.push_back(file);
    if (!is_stream(given) && !ResumableOutput::suits(given)) {
      throw InputError(
          "cannot write {}: it must be a file, in a folder that exists and is writable", given);
    }
  }
  first_plain_output(options);
}

std::string first_plain_output(const FilterOptions& options) {
  for (const std::string& file : options.files_to_write()) {
    if (!is_stream(file)) return file;
  }
  throw InputError("--output or --scores must name a file, beside which the work is kept");
}

FilterOutput::FilterOutput(const FilterOptions& options) : files_of_pairs_(options.output.size()) {
  if (files_of_pairs_ == 1) format_ = format_to_write(options.output.front());
  for (const std::string& file : options.files_to_write()) files_.emplace_back(file);
}

void FilterOutput::add(const SentencePair& pair, Millis score, bool is_kept) {
  if (files_.size() > files_of_pairs_) files_.back().add(format_score(score) + '\n');
  if (is_kept && files_of_pairs_ == 1) files_.front().add(row_of(pair, format_));
  if (!is_kept || files_of_pairs_ != 2) return;
  for (size_t side = 0; side < kSides.size(); ++side) {
    files_[side].add(pair[kSides[side]]);
    files_[side].add("\n");
  }
}

// A kill may leave a file missing, but never a new source beside an old target.
void FilterOutput::publish() {
  for (OutputFile& file : files_) file.finish();
  for (size_t i = 1; i < files_.size(); ++i) files_[i].remove_older();
  for (OutputFile& file : files_) file.publish();
}

}  // namespace attend
