// An object a line: {"en": ..., "de": ...}, or the same within Hugging Face's {"translation": ...}.

#include "core/base/errors.h"
#include "core/base/json_file.h"
#include "data/pairs/pair_source.h"
#include "data/text/utf8.h"

namespace attend {
namespace {

class JsonLines : public PairSource {
 public:
  JsonLines(const std::string& path, Columns columns)
      : lines_(SentenceReader::of_json_lines(path)), columns_(std::move(columns)) {}

  bool next(PairAsRead& pair) override {
    while (lines_.next(line_)) {
      if (is_blank(line_)) continue;
      if (!trimmed(line_).starts_with('{')) refuse("it does not begin with {");
      pair = {.flaw = lines_.flaw(), .line = lines_.lines_read()};
      if (pair.flaw == Flaw::kNone) take_pair(parsed_line(), pair);
      return true;
    }
    if (first_keys_ && !has_found_keys_)
      refuse_columns(columns_, *first_keys_, "key", lines_.name());
    return false;
  }

  std::optional<double> fraction_read() const override { return lines_.fraction_read(); }

 private:
  [[noreturn]] void refuse(std::string_view reason) const {
    throw InputError(
        "{}, line {}: expected a whole JSON object, but {}. If the file is one JSON array, "
        "convert it with jq -c '.[]'",
        lines_.name(), lines_.lines_read(), reason);
  }

  // Not the ordered kind, which takes time quadratic in an object's keys.
  nlohmann::json parsed_line() const {
    try {
      return nlohmann::json::parse(line_);
    } catch (const nlohmann::json::exception& error) {
      const std::string_view message =
          error.what();  // "[json.exception...] ...: why; last read..."
      const std::string_view why = message.substr(0, message.find("; last read"));
      refuse(fmt::format("found a {}", utf8_prefix(why.substr(why.find(": ") + 2), 200)));
    }
  }

  void take_pair(const nlohmann::json& record, PairAsRead& pair) {
    const auto nested = record.find("translation");
    const nlohmann::json& object = nested != record.end() && nested->is_object() ? *nested : record;
    std::vector<std::string> keys;
    for (const auto& entry : object.items()) keys.push_back(entry.key());
    if (!columns_.names) refuse_columns(columns_, keys, "key", lines_.name());
    if (!first_keys_) first_keys_ = keys;

    const auto places = find_columns(keys, *columns_.names, lines_.name());
    has_found_keys_ = has_found_keys_ || places;
    if (!places) pair.flaw = Flaw::kColumns;
    for (const Side side : kSides) {
      if (pair.flaw != Flaw::kNone) return;
      const nlohmann::json& value = object.at(keys[(*places)[side]]);
      if (value.is_string()) {
        value.get_to(pair.text[side]);
      } else if (value.is_number()) {  // a table's cell that holds only a year, say
        pair.text[side] = value.dump();
      } else if (!value.is_null()) {
        pair.flaw = Flaw::kColumns;
      }
    }
  }

  SentenceReader lines_;
  Columns columns_;
  std::string line_;
  std::optional<std::vector<std::string>> first_keys_;
  bool has_found_keys_ = false;
};

}  // namespace

PairSourcePtr open_json_lines(const std::string& path, const Columns& columns) {
  return std::make_unique<JsonLines>(path, columns);
}

}  // namespace attend
