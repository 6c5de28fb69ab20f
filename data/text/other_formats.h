#pragma once

#include <string>

#include "data/text/byte_stream.h"

// Files that people give for text, and that are something else. Each is refused by its name.
namespace attend {

// In lower case, without its dot, and before that of any compression: "tmx" of "a.TMX.gz".
std::string extension_of(const std::string& path);

// Archives, Parquet and spreadsheets. `file` is decompressed.
void refuse_binary_formats(ByteStream& file);

// JSON and TMX, whose markup would be taken for words. `text` is UTF-8.
void refuse_structured_text(ByteStream& text);

}  // namespace attend
