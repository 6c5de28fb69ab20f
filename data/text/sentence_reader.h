#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "data/text/encoding.h"
#include "data/text/line_examples.h"
#include "data/text/line_reader.h"
#include "data/text/markup.h"

namespace attend {

// What is wrong with one line of a file that is otherwise fine.
enum class Flaw : uint8_t {
  kNone,
  kInvalidUtf8,
  kOverlong,   // more than kMostLineBytes, of which only those are given
  kColumns,    // in a file that holds both sides
  kMalformed,  // likewise: a row that its format does not allow
};

// What a file's lines may be taken for.
enum class TextForm {
  kAny,    // WMT's markup is recognized, and JSON and TMX are refused
  kPlain,  // each line is a sentence, whatever it looks like
};

std::string describe(Flaw flaw);

// One warning for all `lines` of `file` that have this flaw, if there are any. `outcome` is what
// became of them.
void warn_of_flaw(Flaw flaw, const LineExamples& lines, const std::string& file,
                  std::string_view outcome);
inline constexpr std::string_view kReadAsReplacement = "read with U+FFFD in their place";

// The sentences of a user's file in any form that attend takes: its lines, or its segments if it is
// a WMT test set. A file that is truncated, or is not text in a known encoding, is an InputError.
class SentenceReader {
 public:
  // "-" is standard input. `role` and `author` choose among the texts of a test set.
  explicit SentenceReader(const std::string& path, TextForm form = TextForm::kAny,
                          Role role = Role::kSource, std::string author = {});
  explicit SentenceReader(ByteStreamPtr file);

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
  TextForm form_ = TextForm::kAny;
  Role role_ = Role::kSource;
  std::string author_;
  std::optional<LineReader> lines_;  // of plain text
  std::vector<Version> versions_;    // of a test set; the first is being read
  EncodingCheck encoding_;
  Flaw flaw_ = Flaw::kNone;
  int64_t lines_read_ = 0;
};

}  // namespace attend
