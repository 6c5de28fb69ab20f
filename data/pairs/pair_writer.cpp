#include "data/pairs/pair_writer.h"

#include <algorithm>

#include "core/base/errors.h"
#include "core/base/json_file.h"

namespace attend {
namespace {

std::string quoted_cell(std::string_view text) {
  std::string cell = "\"";
  for (const char byte : text) cell.append(byte == '"' ? 2 : 1, byte);
  return cell + '"';
}

// A sentence in quotes gets a spreadsheet's quoting, which the reader takes off again.
std::string tab_separated_cell(std::string_view text) {
  const bool may_read_as_quoted =
      text.starts_with('"') && text.ends_with('"') && text.find("\"\"") != std::string_view::npos;
  std::string cell = may_read_as_quoted ? quoted_cell(text) : std::string(text);
  std::ranges::replace(cell, '\t', ' ');
  return cell;
}

}  // namespace

PairFormat format_to_write(const std::string& path) {
  const PairFormat format = ParallelFiles{{path}}.stated_format().value_or(PairFormat::kTsv);
  if (!is_memory(format)) return format;
  throw InputError(
      "{} is named as XML, which attend does not write: name two files, or one that ends in .tsv, "
      ".csv or .jsonl",
      path);
}

std::string row_of(const BothSides<std::string_view>& pair, PairFormat format) {
  const auto [source, target] = pair;
  if (format == PairFormat::kCsv) return quoted_cell(source) + ',' + quoted_cell(target) + '\n';
  if (format == PairFormat::kJsonLines)
    return Json{{"source", source}, {"target", target}}.dump() + '\n';
  return tab_separated_cell(source) + '\t' + tab_separated_cell(target) + '\n';
}

}  // namespace attend
