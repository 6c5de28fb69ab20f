#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "data/pairs/columns.h"
#include "data/text/sentence_reader.h"

// A streaming reader for each format of parallel text. Each is defined in a file of this folder.
namespace attend {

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
PairSourcePtr open_tmx(const std::string& path, const Columns& columns);

// The source and target languages of a TMX file, as its header and its first <tu> give them.
std::optional<BothSides<std::string>> languages_of_tmx(const std::string& path);

}  // namespace attend
