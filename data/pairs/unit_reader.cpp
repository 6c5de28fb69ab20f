#include "data/pairs/unit_reader.h"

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

// In the value of an attribute, libxml2 resolves every reference but that to & itself.
std::string with_ampersands(std::string_view value) {
  constexpr std::string_view kReference = "&#38;";
  std::string text;
  for (size_t at = value.find(kReference); at != std::string_view::npos;
       at = value.find(kReference)) {
    text += value.substr(0, at + 1);
    value.remove_prefix(at + kReference.size());
  }
  return text.append(value);
}

void free_parser(xmlParserCtxt* parser) {
  xmlFreeDoc(xmlCtxtGetDocument(parser));  // where libxml2 keeps declared entities, unasked
  xmlFreeParserCtxt(parser);
}

}  // namespace

std::string_view Element::operator[](std::string_view attribute) const {
  for (const auto& [key, value] : attributes) {
    if (key == attribute) return value;
  }
  return {};
}

struct UnitReader::Callbacks {
  static UnitReader& reader(void* self) { return *static_cast<UnitReader*>(self); }

  // Each attribute is five pointers: its name, prefix and namespace, and its value's two ends.
  static void start(void* self, const xmlChar* name, const xmlChar* /*prefix*/,
                    const xmlChar* /*uri*/, int /*namespaces*/, const xmlChar** /*declared*/,
                    int count, int /*defaulted*/, const xmlChar** attributes) {
    Element& element = reader(self).element_;
    element.name = as_chars(name);
    element.attributes.clear();
    for (; count > 0; --count, attributes += 5) {
      element.attributes.emplace_back(
          as_chars(attributes[0]),
          with_ampersands({as_chars(attributes[3]), as_chars(attributes[4])}));
    }
    reader(self).start_element(element);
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

UnitReader::UnitReader(const std::string& path, std::string_view root)
    : file_(unpacked(open_file(path))), root_(root), parser_(nullptr, free_parser) {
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

bool UnitReader::next(TranslationUnit& unit) {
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

void UnitReader::start_element(const Element& element) {
  if (++depth_ == 1 && element.name != root_)
    fail(fmt::format("found <{}>, not <{}>", element.name, root_));
  if (depth_ > kDeepestElement) fail(fmt::format("over {} levels deep", kDeepestElement));
  if (failure_.empty()) start(element);
}

void UnitReader::end_element(std::string_view name) {
  owed_gap_ = std::max(owed_gap_, std::exchange(gap_of_open_code_, Gap::kNone));
  if (failure_.empty()) end(name);
  --depth_;
}

std::string UnitReader::language_named(std::string_view attribute) {
  return std::string(utf8_prefix(attribute, 100));
}

void UnitReader::set_source_language(std::string_view language) {
  source_language_ = language_named(language);
}

void UnitReader::begin_unit() {
  unit_line_ = xmlSAX2GetLineNumber(parser_.get());
  unit_flaw_ = Flaw::kNone;
  unit_bytes_ = 0;
}

// libxml2 reports only a file's first bytes that are not UTF-8, and gives U+FFFD for them all.
void UnitReader::yield(std::vector<std::string> languages, std::vector<std::string> texts) {
  const std::string all = fmt::to_string(fmt::join(texts, ""));
  const bool has_bad_bytes = has_met_bad_bytes_ && all.find("\uFFFD") != std::string::npos;
  encoding_.add(has_bad_bytes ? "\xFF" : all, unit_line_);
  whole_units_.push_back({unit_line_, std::move(languages), std::move(texts),
                          has_bad_bytes ? Flaw::kInvalidUtf8 : unit_flaw_});
}

bool UnitReader::may_hold(size_t bytes) {
  unit_bytes_ += bytes;
  if (unit_bytes_ > kMostBytesOfUnit) unit_flaw_ = Flaw::kOverlong;
  return unit_bytes_ <= kMostBytesOfUnit;
}

void UnitReader::collect_into(std::string* segment) {
  segment_ = segment;
  gap_of_open_code_ = owed_gap_ = Gap::kNone;
}

void UnitReader::add_text(std::string_view text) {
  gap_of_open_code_ = Gap::kNone;
  if (!is_collecting() || !may_hold(text.size())) return;
  std::string& segment = *segment_;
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
void UnitReader::note_error(int code, std::string reason) {
  if (code == XML_ERR_INVALID_ENCODING && depth_ > 0) {
    has_met_bad_bytes_ = true;
  } else if (code == XML_ERR_INVALID_CHAR && depth_ > 0) {
    if (is_collecting()) unit_flaw_ = Flaw::kMalformed;
  } else if (is_collecting() && (code == XML_ERR_ENTITYREF_SEMICOL_MISSING ||
                                 reason.ends_with("EntityRef: no name"))) {
    unit_flaw_ = Flaw::kMalformed;
  } else {
    fail(std::move(reason));
  }
}

void UnitReader::fail(std::string reason) {
  if (failure_.empty()) {
    failure_ = fmt::format("line {}: {}", xmlSAX2GetLineNumber(parser_.get()), std::move(reason));
  }
}

}  // namespace attend
