// An object a line: {"en": ..., "de": ...}, or the same within Hugging Face's {"translation": ...}.

#include <algorithm>
#include <array>

#include "core/base/errors.h"
#include "core/base/json_file.h"
#include "core/base/utf8.h"
#include "data/pairs/bad_rows.h"
#include "data/pairs/pair_source.h"

namespace attend {
namespace {

// Python writes a missing number as NaN, which is not JSON.
std::string with_null_for_nan(std::string_view line) {
  constexpr std::array<std::string_view, 3> kWords{"NaN", "Infinity", "-Infinity"};
  std::string mended;
  for (bool is_in_string = false; !line.empty();) {
    const auto* const word =
        std::ranges::find_if(kWords, [&](std::string_view one) { return line.starts_with(one); });
    const bool is_replaced = !is_in_string && word != kWords.end();
    const std::string_view taken = is_replaced ? *word : line.substr(0, line[0] == '\\' ? 2 : 1);
    is_in_string ^= taken == "\"";
    mended += is_replaced ? "null" : taken;
    line.remove_prefix(taken.size());
  }
  return mended;
}

class JsonLines : public PairSource {
 public:
  JsonLines(const std::string& path, Columns columns)
      : lines_(path, TextForm::kPlain), columns_(std::move(columns)) {}

  bool next(PairAsRead& pair) override {
    while (lines_.next(line_)) {
      if (is_blank(line_)) continue;
      ends_inside_object_ = false;
      pair = {.flaw = lines_.flaw(), .line = lines_.lines_read()};
      if (pair.flaw != Flaw::kNone && trimmed(line_).starts_with('{')) return true;
      if (const std::optional<nlohmann::json> record = parsed_line()) {
        take_pair(*record, pair);
      } else {
        pair.flaw = Flaw::kMalformed;
      }
      if (++rows_ % 1000 == 0) judge_rows();
      return true;
    }
    judge_rows();
    if (ends_inside_object_) {
      throw InputError("{} is truncated, in line {}: copy it again, or remove that line",
                       lines_.name(), lines_.lines_read());
    }
    if (first_keys_ && !has_found_keys_)
      refuse_columns(columns_, *first_keys_, "key", lines_.name());
    return false;
  }

  std::optional<double> fraction_read() const override { return lines_.fraction_read(); }

 private:
  // A row that is no JSON object is dropped. If half the rows are such, the file is refused.
  void judge_rows() const {
    if (!bad_rows_.are_half_of(rows_)) return;
    throw InputError("{}, {}. If the file is one JSON array, convert it with jq -c '.[]'",
                     lines_.name(), bad_rows_.first);
  }

  std::nullopt_t count_bad_row(std::string_view reason) {
    bad_rows_.add(
        fmt::format("line {}: expected a whole JSON object, but {}", lines_.lines_read(), reason));
    return std::nullopt;
  }

  // Not ordered_json, which takes time quadratic in an object's keys.
  std::optional<nlohmann::json> parsed_line() {
    if (!trimmed(line_).starts_with('{')) return count_bad_row("it does not begin with {");
    nlohmann::json record = nlohmann::json::parse(line_, nullptr, /*allow_exceptions=*/false);
    try {
      if (record.is_discarded()) record = nlohmann::json::parse(with_null_for_nan(line_));
      return std::optional(std::move(record));
    } catch (const nlohmann::json::exception& error) {
      ends_inside_object_ = !trimmed(line_).ends_with('}');
      // The message reads "[json.exception...] ...: why; last read...".
      const std::string_view message = error.what();
      const std::string_view why = message.substr(0, message.find("; last read"));
      return count_bad_row(
          fmt::format("found a {}", utf8_prefix(why.substr(why.find(": ") + 2), 200)));
    }
  }

  void take_pair(const nlohmann::json& record, PairAsRead& pair) {
    const auto nested = record.find("translation");
    const nlohmann::json& object = nested != record.end() && nested->is_object() ? *nested : record;
    std::vector<std::string> keys;
    for (const auto& entry : object.items()) keys.push_back(entry.key());
    if (!columns_.names && !columns_.numbers && object.contains("source") &&
        object.contains("target"))
      columns_.names = {"source", "target"};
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
  bool ends_inside_object_ = false;  // the last line that was read is cut short
  int64_t rows_ = 0;
  BadRows bad_rows_;
};

}  // namespace

PairSourcePtr open_json_lines(const std::string& path, const Columns& columns) {
  return std::make_unique<JsonLines>(path, columns);
}

}  // namespace attend
