#pragma once

#include <cstdint>
#include <string>

// What the program has asked of the GPU, by step. The caller holds the lock.
namespace simulator {

// Launches, as far as kLastLaunch, and then the rest.
enum class Count {
  kOwnKernels,
  kGemms,
  kLibTorchKernels,
  kCopies,  // and memsets
  kCollectives,
  kLastLaunch = kCollectives,
  kTf32Gemms,
  kGraphsReplayed,
  kGraphsRecorded,
  kStreamSyncs,  // and whatever else waits for all queued work
  kEventSyncs,
  kBytesToHost,
  kCollectiveBytes,
  kEmbeddedRows,  // tokens and filler
  kNormBackwardBlocks,
  kGemmsWith16BitSums,
  kKinds
};

void count(Count kind, int64_t amount = 1);

// A step ends at each launch of the kernel that --step-at names.
void count_launch(Count kind, const std::string& name);

void note_memory(int64_t bytes_in_use);

// One line on standard error, and with --report a file for each rank.
void write_report();

}  // namespace simulator
