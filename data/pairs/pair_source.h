#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "data/pairs/columns.h"
#include "data/text/sentence_reader.h"

// A streaming reader for each format of parallel text. Each is defined in a file of this folder.
namespace attend {

enum class PairFormat { kTsv, kCsv, kJsonLines, kTmx, kXliff };

// Whether it is the XML of a translation memory.
constexpr bool is_memory(PairFormat format) {
  return format == PairFormat::kTmx || format == PairFormat::kXliff;
}

using TextPair = BothSides<std::string>;

struct PairAsRead {
  TextPair text;
  Flaw flaw = Flaw::kNone;
  int64_t line = 0;  // where the pair begins in the file
};

class PairSource {
 public:
  virtual ~PairSource() = default;

  virtual bool next(PairAsRead& pair) = 0;  // false after the last
  virtual std::optional<double> fraction_read() const = 0;
};

using PairSourcePtr = std::unique_ptr<PairSource>;

// Line n of `source` translates line n of `target`. Both paths may name the same WMT test set.
PairSourcePtr open_two_files(const std::string& source, const std::string& target, TextForm form);
PairSourcePtr open_tsv(const std::string& path, const Columns& columns, TextForm form);
PairSourcePtr open_csv(const std::string& path, const Columns& columns, TextForm form);
PairSourcePtr open_json_lines(const std::string& path, const Columns& columns);
PairSourcePtr open_memory(const std::string& path, PairFormat format, const Columns& columns);

// The source and target languages of a translation memory, as its header and its first unit give
// them.
std::optional<BothSides<std::string>> languages_of_memory(const std::string& path,
                                                          PairFormat format);

}  // namespace attend
