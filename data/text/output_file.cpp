#include "data/text/output_file.h"

#include <cerrno>
#include <cstring>
#include <iostream>
#include <utility>

#include "core/base/errors.h"
#include "core/base/files.h"
#include "data/text/compress.h"

namespace attend {

static fs::path real_path(const std::string& file) {
  return fs::weakly_canonical(fs::absolute(file));
}

OutputStream::OutputStream(const std::string& path) : path_(path) {
  if (path != "-") file_.open(path, std::ios::binary | std::ios::app);
  if (!file_) fail();
}

// A file keeps its old content until there is something to write.
void OutputStream::write(std::string_view text) {
  if (!std::exchange(has_begun_, true) && file_.is_open() && fs::is_regular_file(path_)) {
    fs::resize_file(path_, 0);
  }
  if (!((file_.is_open() ? file_ : std::cout) << compressed_for(path_, text) << std::flush)) fail();
}

void OutputStream::fail() const {
  throw Error("cannot write {}: {}", path_ == "-" ? "standard output" : path_,
              std::strerror(errno));
}

OutputFile::OutputFile(const std::string& path) : name_(path) {
  if (is_stream(path)) {
    stream_.emplace(path);
    return;
  }
  destination_ = real_path(path);
  draft_ = StagingFolder::path_for(destination_);
  fs::remove(draft_);
  stream_.emplace(draft_);
}

OutputFile::~OutputFile() {
  std::error_code ignored;
  if (!draft_.empty()) fs::remove(draft_, ignored);
}

void OutputFile::add(std::string_view text) {
  constexpr size_t kBytesOfBlock = 1 << 20;
  if (pending_.size() >= kBytesOfBlock) flush();
  pending_ += text;
}

void OutputFile::flush() {
  stream_->write(draft_.empty() ? pending_ : compressed_for(name_, pending_));
  pending_.clear();
}

void OutputFile::finish() {
  flush();
  if (draft_.empty()) return;
  sync_to_disk(draft_);
  if (fs::exists(destination_)) fs::permissions(draft_, fs::status(destination_).permissions());
}

void OutputFile::remove_older() {
  if (!draft_.empty()) fs::remove(destination_);
}

void OutputFile::publish() {
  if (draft_.empty()) return;
  fs::rename(draft_, destination_);
  sync_to_disk(destination_.parent_path());
}

bool is_stream(const std::string& path) {
  std::error_code absent;
  return path == "-" || names_a_descriptor(path) || fs::is_other(path, absent);
}

bool are_one_file(const std::string& one, const std::string& another) {
  std::error_code absent;
  if (!fs::exists(one, absent) && !fs::exists(another, absent))
    return real_path(one) == real_path(another);
  return fs::is_regular_file(one, absent) && fs::equivalent(one, another, absent);
}

void check_is_no_input(const std::string& output, std::span<const std::string> inputs) {
  for (const std::string& input : inputs) {
    if (!input.empty() &&
        are_one_file(output == "-" ? "/dev/stdout" : output, input == "-" ? "/dev/stdin" : input)) {
      throw InputError("{} is also the input, which would be lost: choose another name", output);
    }
  }
}

}  // namespace attend
