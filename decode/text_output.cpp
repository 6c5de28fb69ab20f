#include "decode/text_output.h"

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "core/base/files.h"
#include "core/base/log.h"
#include "core/base/name_cache.h"
#include "data/text/byte_stream.h"
#include "data/text/compress.h"
#include "decode/partial_folder.h"

namespace attend {
namespace {

constexpr FileFormat kProgressFormat{"attend-translation", 1};
constexpr std::string_view kTextFile = ResumableOutput::kOwnNames[0];
constexpr std::string_view kProgressFile = ResumableOutput::kOwnNames[1];

}  // namespace

bool ResumableOutput::suits(const std::string& path) {
  if (path == "-" || names_a_descriptor(path) || !fs::path(path).has_filename()) return false;
  const bool is_plain = !fs::exists(fs::symlink_status(path)) ||
                        (fs::is_regular_file(path) && access(path.c_str(), W_OK) == 0);
  return is_plain && access(PartialFolder::path_for(path).parent_path().c_str(), W_OK) == 0;
}

ResumableOutput::ResumableOutput(const fs::path& file, Json settings)
    : file_(PartialFolder::path_for(file).replace_extension()),
      given_name_(file),
      folder_(PartialFolder::path_for(file)),
      text_(folder_ / kTextFile),
      settings_(std::move(settings)) {
  if (exists_uncached(folder_ / kProgressFile)) {
    check_text(read_status());
  } else {
    if (exists_uncached(text_) && !fs::is_empty(text_)) refuse("its status.json is gone");
    append_to_file(text_, "");
  }
  write_status("running");
}

void ResumableOutput::check_text(const std::optional<std::string>& hash) {
  append_to_file(text_, "");
  if (fs::file_size(text_) < bytes_) refuse("part of its text is gone");
  // A status without a hash is of a release that wrote plain text, whatever the file's name.
  if (!hash && bytes_ > 0 && is_named_as_compressed(given_name_)) {
    replace_file(text_, compressed_for(given_name_, read_file(text_).substr(0, bytes_)));
    bytes_ = fs::file_size(text_);
  }
  const ByteStreamPtr text = open_file(text_);
  for (uintmax_t left = bytes_; left > 0 && !text->peek().empty();) {
    const std::string_view block = text->read().substr(0, left);
    hasher_.add(block);
    left -= block.size();
  }
  if (hash && *hash != hasher_.hex()) refuse("its text has been changed");
  fs::resize_file(text_, bytes_);  // a kill may have come after a write, and before its record
}

std::optional<std::string> ResumableOutput::read_status() {
  std::optional<std::string> hash;
  read_json_file(folder_ / kProgressFile, kProgressFormat, [&](const Json& json) {
    if (json.contains("text_hash")) hash = json.at("text_hash").get<std::string>();
    done_ = {json.at("lines"), json.at("segments"), json.at("input_hash")};
    bytes_ = json.at("bytes");
    if (done_.lines == 0) return;
    for (const auto& [key, value] : settings_.items()) {
      const Json before = json.at("settings").value(key, value);  // an option may be newer
      if (before == value) continue;
      refuse(value.is_structured()
                 ? fmt::format("it was begun with other {}", key)
                 : fmt::format("{} is {}, and was {}", key, value.dump(), before.dump()));
    }
    // A kill came between the last two steps of finishing.
    if (json.at("state") == "done" && !fs::exists(text_) && fs::exists(file_) &&
        fs::file_size(file_) == bytes_) {
      fs::copy_file(file_, text_);
    }
  });
  return hash;
}

InputPosition ResumableOutput::resume(const std::function<uint64_t(int64_t)>& skip) {
  if (done_.lines == 0) return {};
  if (skip(done_.lines) != done_.hash) {
    refuse(fmt::format("the first {} lines of the input are not the same", done_.lines));
  }
  log::info("Resuming after line {}, from {}", done_.lines, folder_);
  return done_;
}

void ResumableOutput::write(std::string_view text, const InputPosition& done) {
  const std::string stored = compressed_for(given_name_, text);
  append_to_file(text_, stored);
  hasher_.add(stored);
  bytes_ += stored.size();
  done_ = done;
  write_status("running");
}

void ResumableOutput::finish(bool is_whole) {
  write_status(is_whole ? "done" : "stopped");
  if (!is_whole) {
    log::info("Stopped after line {}. The same command goes on from there", done_.lines);
    return;
  }
  if (fs::exists(file_)) fs::permissions(text_, fs::status(file_).permissions());
  if (std::rename(text_.c_str(), file_.c_str()) != 0) {  // a mount point, or another user's in /tmp
    if (!(std::ofstream(file_, std::ios::binary)
          << std::ifstream(text_, std::ios::binary).rdbuf() << std::flush) &&
        bytes_ > 0) {
      throw Error("cannot write {}: {}", file_, std::strerror(errno));
    }
    sync_to_disk(file_);
  }
  sync_to_disk(file_.parent_path());
  is_whole_ = true;
}

void ResumableOutput::write_status(std::string_view state) const {
  replace_file(folder_ / kProgressFile, to_text(kProgressFormat.stamp({{"state", state},
                                                                       {"lines", done_.lines},
                                                                       {"segments", done_.segments},
                                                                       {"input_hash", done_.hash},
                                                                       {"bytes", bytes_},
                                                                       {"text_hash", hasher_.hex()},
                                                                       {"settings", settings_}})));
}

void ResumableOutput::refuse(std::string_view reason) const {
  throw InputError("cannot resume {}: {}. Remove it to start over, or choose another --output",
                   folder_, reason);
}

}  // namespace attend
