#include "decode/filter/filter_output.h"

#include "core/base/files.h"
#include "data/pairs/pair_writer.h"
#include "data/prepare/parallel_text.h"
#include "data/text/compress.h"

namespace attend {
namespace {

fs::path real_path(const std::string& file) {
  return fs::weakly_canonical(fs::absolute(file));
}

// Also by a link, or as the file that the shell has made a standard stream.
bool are_one_file(const std::string& one, const std::string& another) {
  std::error_code absent;
  if (!fs::exists(one, absent) && !fs::exists(another, absent))
    return real_path(one) == real_path(another);
  return fs::is_regular_file(one, absent) && fs::equivalent(one, another, absent);
}

bool is_stream(const std::string& path) {
  std::error_code absent;
  return path == "-" || names_a_descriptor(path) || fs::is_other(path, absent);
}

}  // namespace

void check_filter_files(const FilterOptions& options) {
  std::vector<std::string> inputs{options.input.source};
  if (!options.input.target.empty()) inputs.push_back(options.input.target);
  check_inputs({&options.input, 1});
  if (options.output.size() == 1) format_to_write(options.output.front());

  std::vector<std::string> earlier;
  for (const std::string& given : options.files_to_write()) {
    const std::string file = given == "-" ? "/dev/stdout" : given;
    for (const std::string& input : inputs) {
      if (!are_one_file(file, input == "-" ? "/dev/stdin" : input)) continue;
      throw InputError("{} is also the input, which would be lost: choose another name", given);
    }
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

FilterOutput::File::File(const std::string& path) : name_(path) {
  if (is_stream(path)) {
    stream_.emplace(path);
    return;
  }
  destination_ = real_path(path);
  draft_ = StagingFolder::path_for(destination_);
  fs::remove(draft_);
  stream_.emplace(draft_);
}

FilterOutput::File::~File() {
  std::error_code ignored;
  if (!draft_.empty()) fs::remove(draft_, ignored);
}

void FilterOutput::File::add(std::string_view text) {
  constexpr size_t kBytesOfBlock = 1 << 20;
  if (pending_.size() >= kBytesOfBlock) flush();
  pending_ += text;
}

void FilterOutput::File::flush() {
  stream_->write(draft_.empty() ? pending_ : compressed_for(name_, pending_), {});
  pending_.clear();
}

void FilterOutput::File::finish() {
  flush();
  if (draft_.empty()) return;
  sync_to_disk(draft_);
  if (fs::exists(destination_)) fs::permissions(draft_, fs::status(destination_).permissions());
}

void FilterOutput::File::remove_older() {
  if (!draft_.empty()) fs::remove(destination_);
}

void FilterOutput::File::publish() {
  if (draft_.empty()) return;
  fs::rename(draft_, destination_);
  sync_to_disk(destination_.parent_path());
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
  for (File& file : files_) file.finish();
  for (size_t i = 1; i < files_.size(); ++i) files_[i].remove_older();
  for (File& file : files_) file.publish();
}

}  // namespace attend
