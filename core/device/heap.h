#pragma once

namespace attend {

// Makes glibc's heap suit CPU tensors. Each step frees and allocates the same large blocks, which
// malloc would hand back to the system and fault in again, 4 KB at a time. After this call freed
// memory is kept, and lies on huge pages where the system has them. docs/performance.md has the
// gain. With ATTEND_TUNE_HEAP=0 in the environment it does nothing.
void tune_heap();

}  // namespace attend
