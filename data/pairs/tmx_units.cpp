#include "data/pairs/tmx_units.h"

#include <fmt/ranges.h>
#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <unicode/uchar.h>
#include <unicode/uscript.h>

#include <algorithm>

#include "core/base/errors.h"
#include "core/base/utf8.h"
#include "data/text/line_reader.h"

namespace attend {
namespace {

constexpr int kDeepestElement = 100;
constexpr size_t kMostLanguagesOfUnit = 1000;
constexpr size_t kMostBytesOfUnit = 16 * kMostLineBytes;

const char* as_chars(const xmlChar* text) {
  return reinterpret_cast<const char*>(text);
}

// Whether it is a letter or digit of a script that has spaces between words, unlike Chinese or
// Thai.
bool is_part_of_spaced_word(char32_t character) {
  return u_isalnum(character) != 0 && uscript_breaksBetweenLetters(static_cast<UScriptCode>(
                                          u_getIntPropertyValue(character, UCHAR_SCRIPT))) == 0;
}

void free_parser(xmlParserCtxt* parser) {
  xmlFreeDoc(xmlCtxtGetDocument(parser));  // where libxml2 keeps declared entities, unasked
  xmlFreeParserCtxt(parser);
}

}  // namespace

struct TmxReader::Callbacks {
  static TmxReader& reader(void* self) { return *static_cast<TmxReader*>(self); }

  // Each attribute is five pointers: its name, prefix and namespace, and its value's two ends.
  static void start(void* self, const xmlChar* name, const xmlChar* /*prefix*/,
                    const xmlChar* /*uri*/, int /*namespaces*/, const xmlChar** /*declared*/,
                    int count, int /*defaulted*/, const xmlChar** attributes) {
    std::string_view language;
    std::string_view type;
    for (; count > 0; --count, attributes += 5) {
      const std::string_view key = as_chars(attributes[0]);
      const std::string_view value(as_chars(attributes[3]), as_chars(attributes[4]));
      if (key == "lang" || key == "srclang") language = value;
      if (key == "type") type = value;
    }
    reader(self).start_element(as_chars(name), std::string(language), type);
  }

  static void end(void* self, const xmlChar* name, const xmlChar* /*prefix*/,
                  const xmlChar* /*uri*/) {
    reader(self).end_element(as_chars(name));
  }

  static void text(void* self, const xmlChar* bytes, int count) {
    reader(self).add_text({as_chars(bytes), static_cast<size_t>(count)});
  }

  // With a DTD that is not loaded, an unknown entity is only a warning, and its text would be lost.
  static void error(void* self, const xmlError* error) {
    const std::string_view message = trimmed(error->message != nullptr ? error->message : "");
    if (error->code == XML_ERR_UNDECLARED_ENTITY || error->code == XML_WAR_UNDECLARED_ENTITY) {
      reader(self).fail(fmt::format(
          "{}. No DTD or declared entity is ever loaded: write the character itself", message));
    } else if (error->level == XML_ERR_FATAL) {
      reader(self).note_error(error->code, fmt::format("not well-formed XML, or truncated: {}",
                                                       message.substr(0, message.find('\n'))));
    }
  }
};

TmxReader::TmxReader(const std::string& path)
    : file_(unpacked(open_file(path))), parser_(nullptr, free_parser) {
  // It has no callback that declares, finds or resolves an entity, or that reads a DTD.
  xmlSAXHandler handler{};
  handler.initialized = XML_SAX2_MAGIC;
  handler.startElementNs = Callbacks::start;
  handler.endElementNs = Callbacks::end;
  handler.characters = handler.ignorableWhitespace = handler.cdataBlock = Callbacks::text;
  parser_.reset(xmlCreatePushParserCtxt(&handler, this, nullptr, 0, nullptr));
  if (!parser_) throw std::bad_alloc();
  xmlCtxtSetOptions(parser_.get(), XML_PARSE_NONET | XML_PARSE_NO_XXE | XML_PARSE_RECOVER);
  xmlCtxtSetErrorHandler(parser_.get(), Callbacks::error, this);
}

bool TmxReader::next(TranslationUnit& unit) {
  while (whole_units_.empty() && !at_end_) {
    const std::string_view block = file_->read();
    at_end_ = block.empty();
    xmlParseChunk(parser_.get(), block.data(), static_cast<int>(block.size()), at_end_ ? 1 : 0);
    if (!failure_.empty()) throw InputError("{}, {}", file_->name(), failure_);
    if (at_end_) encoding_.refuse_if_too_many_invalid(file_->name());
  }
  if (whole_units_.empty()) return false;
  unit = std::move(whole_units_.front());
  whole_units_.pop_front();
  return true;
}

void TmxReader::start_element(std::string_view name, std::string language, std::string_view type) {
  if (++depth_ == 1 && name != "tmx") return fail(fmt::format("found <{}>, not <tmx>", name));
  if (depth_ > kDeepestElement) return fail(fmt::format("over {} levels deep", kDeepestElement));
  if (is_in_segment_) {
    const bool is_break = type == "lb" || type == "pb" || type == "cb";  // line, page, column
    gap_of_open_code_ = is_break ? Gap::kAlways : name == "ph" ? Gap::kBetweenWords : Gap::kNone;
  } else if (name == "header") {
    source_language_ = std::move(language);
  } else if (name == "tu") {
    unit_ = {.line = xmlSAX2GetLineNumber(parser_.get())};
    unit_bytes_ = 0;
    wants_segment_ = false;
  } else if (name == "tuv") {
    if (unit_.languages.size() == kMostLanguagesOfUnit) {
      return fail(fmt::format("a <tu> has over {} languages", kMostLanguagesOfUnit));
    }
    language.resize(utf8_prefix(language, 100).size());
    wants_segment_ = std::ranges::count(unit_.languages, language) == 0;
    if (!wants_segment_) return;
    unit_.languages.push_back(std::move(language));
    unit_.texts.emplace_back();
  } else if (name == "seg") {
    is_in_segment_ = std::exchange(wants_segment_, false);
  }
}

void TmxReader::end_element(std::string_view name) {
  --depth_;
  owed_gap_ = std::max(owed_gap_, std::exchange(gap_of_open_code_, Gap::kNone));
  if (name == "seg") {
    is_in_segment_ = false;
    owed_gap_ = Gap::kNone;
  } else if (name == "tu" && !is_in_segment_) {
    end_unit();
  }
}

// libxml2 reports only a file's first bytes that are not UTF-8, and gives U+FFFD for them all.
void TmxReader::end_unit() {
  const std::string all = fmt::to_string(fmt::join(unit_.texts, ""));
  const bool has_bad_bytes = has_met_bad_bytes_ && all.find("\uFFFD") != std::string::npos;
  if (has_bad_bytes) unit_.flaw = Flaw::kInvalidUtf8;
  encoding_.add(has_bad_bytes ? "\xFF" : all, unit_.line);
  whole_units_.push_back(std::exchange(unit_, {}));
  wants_segment_ = false;
}

void TmxReader::add_text(std::string_view text) {
  gap_of_open_code_ = Gap::kNone;
  if (!is_in_segment_) return;
  unit_bytes_ += text.size();
  if (unit_bytes_ > kMostBytesOfUnit) {
    unit_.flaw = Flaw::kOverlong;
    return;
  }
  std::string& segment = unit_.texts.back();
  const Gap gap = std::exchange(owed_gap_, Gap::kNone);
  if (gap == Gap::kAlways ||
      (gap == Gap::kBetweenWords && is_part_of_spaced_word(last_character(segment)) &&
       is_part_of_spaced_word(first_character(text)))) {
    segment += ' ';
  }
  segment += text;
}

// A character that XML forbids, or a bare &, leaves the elements as they are. So it costs at most
// the unit whose text it is in.
void TmxReader::note_error(int code, std::string reason) {
  if (code == XML_ERR_INVALID_ENCODING && depth_ > 0) {
    has_met_bad_bytes_ = true;
  } else if (code == XML_ERR_INVALID_CHAR && depth_ > 0) {
    if (is_in_segment_) unit_.flaw = Flaw::kMalformed;
  } else if (is_in_segment_ && (code == XML_ERR_ENTITYREF_SEMICOL_MISSING ||
                                reason.ends_with("EntityRef: no name"))) {
    unit_.flaw = Flaw::kMalformed;
  } else {
    fail(std::move(reason));
  }
}

void TmxReader::fail(std::string reason) {
  if (failure_.empty()) {
    failure_ = fmt::format("line {}: {}", xmlSAX2GetLineNumber(parser_.get()), std::move(reason));
  }
}

}  // namespace attend
