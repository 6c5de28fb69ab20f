#pragma once

#include <memory>
#include <string>

#include "comm/communicator.h"
#include "core/base/lease.h"
#include "train/run/job.h"
#include "train/schedule.h"

// What is checked before step 1, and by `attend doctor`. All ranks call each of these together. A
// refusal is a JointError that gives the cure.
namespace attend {

// Checks that all ranks see the same config and data, and that under NCCL each rank has a GPU of
// its own. `data` is null if there is none to compare.
void check_ranks(World& world, const Config& config, const Dataset* data, at::Device device);
// Part of check_ranks(), without communication. `cards` identifies the GPU of each rank of one
// host. Throws an InputError if two are the same, which NCCL refuses.
void check_cards_differ(std::vector<std::string> cards);

// Creates the folder, and checks that every rank sees it. Returns the lease on rank 0.
std::unique_ptr<Lease> claim_run_folder(World& world, const RunFolder& run);

// Checks that the disk has room for as many checkpoints as the run will hold at once, going on from
// `point`.
void check_room(World& world, const Job& job, const RunPoint& point);

// Returns, on rank 0, a line for each rank with its host, device and cores. Warns of a Slurm job's
// GPUs that have no rank.
std::string describe_ranks(World& world, at::Device device);

// Times an all-reduce and a GEMM. Returns a line for the log, and warns if exchanging the gradients
// of a model with `parameters` weights will hold training back.
std::string measure_link(World& world, Communicator& communicator, const Config& config,
                         int64_t parameters, at::Device device);

}  // namespace attend
