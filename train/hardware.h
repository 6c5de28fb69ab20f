#pragma once

#include <c10/core/Device.h>
#include <c10/core/ScalarType.h>

#include <string>
#include <string_view>

#include "comm/communicator.h"
#include "core/config/config.h"
#include "train/self_check.h"

// What the settings that say "auto" come to on a device.
namespace attend {

at::ScalarType choose_precision(Precision choice, at::Device device);

// All that the settings allow, not yet checked.
FastPaths choose_fast_paths(const TrainConfig& config, at::Device device);

// Those of them that pass the self-check, which runs on GPUs, with the faster attention. It logs
// what is left on a slow path. Without a `world` they are for translating.
FastPaths checked_fast_paths(World* world, const Config& config, int64_t vocabulary_size,
                             at::Device device);

bool uses_nccl(const World& world, Backend backend, at::Device device);
std::unique_ptr<Communicator> make_communicator(World& world, Backend backend, at::Device device);
// Throws an InputError if two of a host's ranks name the same GPU, which NCCL does not allow.
void check_cards_differ(std::vector<std::string> cards);

std::string describe(at::Device device);  // "2 CPU thread(s)", "NVIDIA H100"
std::string allowed_cores();              // "0-7,16-23"
std::string_view name_of(at::ScalarType precision);
// Gives a GPU back what LibTorch has cached, and starts the count of peak memory anew.
void forget_setup_memory(at::Device device);
int64_t peak_memory_bytes(at::Device device);

}  // namespace attend
