#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "data/text/encoding.h"
#include "data/text/line_reader.h"
#include "data/text/markup.h"

namespace attend {

// What is wrong with one line of a file that is otherwise fine.
enum class Flaw : uint8_t {
  kNone,
  kInvalidUtf8,
  kOverlong,  // more than kMostLineBytes, of which only those are given
  kColumns,   // in a file that holds both sides
};

std::string describe(Flaw flaw);

// The sentences of a user's file in any form that attend takes: its lines, or its segments if it is
// a WMT test set. A file that is truncated, or is not text in a known encoding, is an InputError.
class SentenceReader {
 public:
  // "-" is standard input. `role` and `author` choose among the texts of a test set.
  explicit SentenceReader(const std::string& path, Role role = Role::kSource,
                          std::string author = {});

  explicit SentenceReader(ByteStreamPtr file);
  static SentenceReader of_json_lines(const std::string& path);  // which the others refuse

  // False after the last.
  bool next(std::string& sentence);
  Flaw flaw() const { return flaw_; }  // of that sentence

  bool would_wait() const { return lines_ && lines_->would_wait(); }  // for the next line

  // After the last: starts on the next reference in the same test set, if there is one.
  bool next_version();

  int64_t lines_read() const { return lines_read_; }
  const std::string& name() const { return name_; }  // for messages
  std::optional<double> fraction_read() const { return stream_->fraction_read(); }

 private:
  void start();
  bool next_unchecked(std::string& sentence);

  ByteStreamPtr stream_;
  std::string name_;
  Role role_ = Role::kSource;
  std::string author_;
  bool expects_json_ = false;
  std::optional<LineReader> lines_;  // of plain text
  std::vector<Version> versions_;    // of a test set; the first is being read
  EncodingCheck encoding_;
  Flaw flaw_ = Flaw::kNone;
  int64_t lines_read_ = 0;
};

}  // namespace attend
