#pragma once

#include "data/text/byte_stream.h"

namespace attend {

// Decompresses gzip, bzip2, xz or zstd, and verifies the checksum. Any other stream is returned as
// it is.
ByteStreamPtr decompressed(ByteStreamPtr stream);

}  // namespace attend
