#pragma once

#include "data/text/byte_stream.h"

namespace attend {

// Undoes gzip, bzip2, xz or zstd, which it knows by the first bytes, and checks their checksums.
// Any other stream is returned as it is.
ByteStreamPtr decompressed(ByteStreamPtr stream);

}  // namespace attend
