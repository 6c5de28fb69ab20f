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

// One text in several languages: a <tu> of TMX, or a segment of XLIFF.
struct TranslationUnit {
  int64_t line = 0;
  std::vector<std::string> languages;  // no two alike
  std::vector<std::string> texts;      // [languages], with the content of their inline codes
  Flaw flaw = Flaw::kNone;             // unless kNone, the texts may be incomplete
};

// The start tag of an XML element. Names are without their namespace's prefix.
struct Element {
  std::string_view name;
  std::vector<std::pair<std::string_view, std::string>> attributes;

  std::string_view operator[](std::string_view attribute) const;  // empty if there is none
};

// Reads a translation memory through libxml2, which also decodes it as its declaration says. No DTD
// is loaded, and no entity is known but XML's own five. A subclass knows the elements of one
// format.
class UnitReader {
 public:
  virtual ~UnitReader() = default;
  UnitReader(const UnitReader&) = delete;
  UnitReader& operator=(const UnitReader&) = delete;

  // False after the last. Throws an InputError if the file is not well-formed, or has another root.
  bool next(TranslationUnit& unit);

  const std::string& source_language() const { return source_language_; }  // after a next()
  const ByteStream& file() const { return *file_; }

 protected:
  UnitReader(const std::string& path, std::string_view root);

  // libxml2's C calls these two, so they report an error by fail(), and throw nothing.
  virtual void start(const Element& element) = 0;
  virtual void end(std::string_view name) = 0;
  void fail(std::string reason);

  int depth() const { return depth_; }  // of the element that starts or ends; the root's is 1
  void set_source_language(std::string_view language);
  static std::string language_named(std::string_view attribute);  // cut to a sane length

  // A unit's limits and flaws count from begin_unit(). It may yield several TranslationUnits.
  void begin_unit();
  void yield(std::vector<std::string> languages, std::vector<std::string> texts);
  // Counts bytes that are held for the unit. Returns false once those are too many.
  bool may_hold(size_t bytes);

  // Text goes to `segment` from now on, or with null nowhere.
  void collect_into(std::string* segment);
  bool is_collecting() const { return segment_ != nullptr; }
  void add_text(std::string_view text);
  // An inline code without content, such as <ph/>, may still stand for something that parts words.
  enum class Gap { kNone, kBetweenWords, kAlways };
  void open_code(Gap gap) { gap_of_open_code_ = gap; }

 private:
  struct Callbacks;
  void start_element(const Element& element);
  void end_element(std::string_view name);
  void note_error(int code, std::string reason);

  ByteStreamPtr file_;
  std::string_view root_;
  std::unique_ptr<_xmlParserCtxt, void (*)(_xmlParserCtxt*)> parser_;
  bool at_end_ = false;
  std::string failure_;
  std::string source_language_;
  std::deque<TranslationUnit> whole_units_;
  Element element_;  // the last, whose memory serves the next
  int depth_ = 0;

  int64_t unit_line_ = 0;
  Flaw unit_flaw_ = Flaw::kNone;
  size_t unit_bytes_ = 0;
  std::string* segment_ = nullptr;
  Gap gap_of_open_code_ = Gap::kNone;  // until it turns out to have content
  Gap owed_gap_ = Gap::kNone;          // before the next text
  bool has_met_bad_bytes_ = false;
  EncodingCheck encoding_;  // counts each unit as one line
};

std::unique_ptr<UnitReader> read_tmx_units(const std::string& path);
std::unique_ptr<UnitReader> read_xliff_units(const std::string& path);

}  // namespace attend
