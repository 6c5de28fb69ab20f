#pragma once

#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "data/text/byte_stream.h"
#include "data/text/sentence_reader.h"

struct _xmlParserCtxt;  // NOLINT: libxml2's name

namespace attend {

// A <tu>: one text in several languages.
struct TranslationUnit {
  int64_t line = 0;
  std::vector<std::string> languages;  // no two alike: a language's first <tuv> counts
  std::vector<std::string> texts;      // [languages], with the content of their inline codes
  Flaw flaw = Flaw::kNone;             // unless kNone, the texts may be incomplete
};

// Reads a translation memory through libxml2, which also decodes it as its declaration says. No DTD
// is loaded, and no entity is known but XML's own five.
class TmxReader {
 public:
  explicit TmxReader(const std::string& path);
  TmxReader(const TmxReader&) = delete;
  TmxReader& operator=(const TmxReader&) = delete;

  // False after the last. Throws an InputError if the file is not well-formed, or not TMX.
  bool next(TranslationUnit& unit);

  const std::string& source_language() const { return source_language_; }  // after a next()
  const ByteStream& file() const { return *file_; }

 private:
  struct Callbacks;  // of libxml2, through whose C nothing may be thrown
  void start_element(std::string_view name, std::string language, std::string_view type);
  void end_element(std::string_view name);
  void end_unit();
  void add_text(std::string_view text);
  void note_error(int code, std::string reason);
  void fail(std::string reason);

  ByteStreamPtr file_;
  std::unique_ptr<_xmlParserCtxt, void (*)(_xmlParserCtxt*)> parser_;
  bool at_end_ = false;
  std::string failure_;
  std::string source_language_;
  std::deque<TranslationUnit> whole_units_;

  TranslationUnit unit_;
  size_t unit_bytes_ = 0;
  int depth_ = 0;
  // An inline code without content, such as <ph/>, may still stand for something that parts words.
  enum class Gap { kNone, kBetweenWords, kAlways };
  Gap gap_of_open_code_ = Gap::kNone;  // until it turns out to have content
  Gap owed_gap_ = Gap::kNone;          // before the next text
  bool has_met_bad_bytes_ = false;
  EncodingCheck encoding_;      // counts each unit as one line
  bool wants_segment_ = false;  // within a language's first <tuv>
  bool is_in_segment_ = false;
};

}  // namespace attend
