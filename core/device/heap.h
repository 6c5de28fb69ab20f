#pragma once

namespace attend {

// Makes the heap suit tensors: what is freed is kept, and lies on huge pages where the system has
// them.
void tune_heap();

}  // namespace attend
