#pragma once

#include <string>

#include "data/text/byte_stream.h"

// Recognizes files that are given as text but are not. The InputError names the file's real format.
namespace attend {

// The extension in lower case, without its dot, and ignoring that of any compression: "tmx" for
// "a.TMX.gz".
std::string extension_of(const std::string& path);

// Archives, Parquet and spreadsheets. `file` is decompressed.
void refuse_binary_formats(ByteStream& file);

// JSON, TMX, XLIFF, PO and SRT, whose markup would be taken for words. `text` is UTF-8.
void refuse_structured_text(ByteStream& text);

}  // namespace attend
