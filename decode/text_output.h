#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/hash.h"
#include "core/base/json_file.h"
#include "data/text/output_file.h"
#include "decode/window.h"

namespace attend {

// Where the output of `attend translate` goes. It is compressed if the file's name calls for that.
class TextOutput {
 public:
  virtual ~TextOutput() = default;

  // Returns how much of the input an earlier command has already done. `skip` reads past that many
  // lines and returns their hash. Throws an InputError if the hash shows another text.
  virtual InputPosition resume(const std::function<uint64_t(int64_t lines)>& /*skip*/) {
    return {};
  }
  // `text` is the output for the input up to `done`.
  virtual void write(std::string_view text, const InputPosition& done) = 0;
  virtual void finish(bool /*is_whole*/) {}
};

// Standard output ("-"), a pipe or a device.
class StreamOutput : public TextOutput {
 public:
  explicit StreamOutput(const std::string& path) : stream_(path) {}
  void write(std::string_view text, const InputPosition& /*done*/) override { stream_.write(text); }

 private:
  OutputStream stream_;
};

// A file that appears only when it is whole. Until then the folder FILE.partial holds the text so
// far, and status.json says how much of that is safely on the disk, with its hash.
class ResumableOutput : public TextOutput {
 public:
  // Whether `path` is, or would be, a plain file that another can take the place of.
  static bool suits(const std::string& path);
  // What it keeps in FILE.partial.
  static constexpr std::array<std::string_view, 2> kOwnNames{"text", "status.json"};

  // The folder must exist, and this process must hold its lease. `settings` are all that
  // decides the output, beside the input. Throws an InputError if the text so far was made with
  // other settings.
  ResumableOutput(const std::filesystem::path& file, Json settings);

  InputPosition resume(const std::function<uint64_t(int64_t lines)>& skip) override;
  void write(std::string_view text, const InputPosition& done) override;
  void finish(bool is_whole) override;

  const std::filesystem::path& text_so_far() const { return text_; }
  // Whether the folder is needed for a resume: some lines are written, but not all.
  bool has_work_to_keep() const { return done_.lines > 0 && !is_whole_; }

 private:
  std::optional<std::string> read_status();  // returns the hash of the text, if it has one
  void check_text(const std::optional<std::string>& hash);
  void write_status(std::string_view state) const;
  [[noreturn]] void refuse(std::string_view reason) const;

  std::filesystem::path file_;
  std::filesystem::path given_name_;  // as given, which may be a link to file_
  std::filesystem::path folder_;
  std::filesystem::path text_;
  Json settings_;
  InputPosition done_;
  uintmax_t bytes_ = 0;  // of text_ that are safely on the disk
  Hasher hasher_;        // of those bytes
  bool is_whole_ = false;
};

}  // namespace attend
