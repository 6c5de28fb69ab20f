#pragma once

#include <string>
#include <vector>

#include "core/base/arithmetic.h"

// A line, taken apart into the plain text that a model translates and all that must come through:
//
//   <li>Mail <b>jo@example.org</b> today 😊</li>
//
// is one run, "Mail {0} today". The address has a stand-in, <b> is an inline element around that,
// and the rest lies before and after the run.
namespace attend {

// A short text that a model copies, in the place of an address, a format string or a long number.
struct StandIn {
  Range bytes;  // of the plain text
  std::string original;
};

// A pair of tags, or something that lies between words, such as an emoji or <img>.
struct InlineElement {
  Range bytes;  // of the plain text; empty for what lies between words
  std::string opening;
  std::string closing;
  bool has_space_before = false;
  bool has_space_after = false;
  std::vector<InlineElement> children;
};

// Text that is translated together. Tags such as <p> and <br> end a run.
struct TextRun {
  std::string before;  // copied before the run's translation
  Range bytes;         // of the plain text
  std::vector<InlineElement> elements;
};

struct MarkedLine {
  struct Options {
    enum class StandIns { kNumbers, kBraces };  // "37", "43", …, or "{0}", "{1}", …
    StandIns stand_ins = StandIns::kNumbers;
    bool is_pre_split = false;  // then entities and parts of subwords are the model's own tokens
    bool translates_letterless = false;       // otherwise a run without letters is copied
    std::vector<std::string> control_tokens;  // they look like tags, but the model must see them
  };
  static MarkedLine take_apart(std::string_view line, const Options& options);
  static MarkedLine as_plain(std::string_view line);  // one run, whatever it holds

  std::string plain;  // of all runs
  std::vector<TextRun> runs;
  std::string after;  // copied after the last run
  std::vector<StandIn> stand_ins;
  bool has_sign_formats = false;  // such as %s or $name
  // The characters that the output must write as entities: "&<" and others in XML, or none.
  std::string escaped;

  // Whether anything must find its place in the translation by alignment.
  bool needs_alignment() const;
  // Where a byte of the plain text came from in the line.
  int64_t byte_in_line(int64_t plain_byte) const;
  // Pairs of a byte of the plain text and of the line, from which on the two run together.
  std::vector<std::pair<int64_t, int64_t>> origins;
};

}  // namespace attend
