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
// Its test, on one host: throws an InputError if two ranks name the same GPU, which NCCL refuses.
void check_cards_differ(std::vector<std::string> cards);

// Creates the folder, and checks that every rank sees it. Returns the lease on rank 0.
std::unique_ptr<Lease> claim_run_folder(World& world, const RunFolder& run);

// For the checkpoints that the run will hold at once, going on from `point`.
void check_room(World& world, const Job& job, const RunPoint& point);

// On rank 0: a line for each rank, with its host, device and cores. Warns of a Slurm job's GPUs
// that have no rank.
std::string describe_ranks(World& world, at::Device device);

// Times an all-reduce and a GEMM. Returns a line for the log, and warns if exchanging
// the gradients of `parameters` will hold training back.
std::string measure_link(World& world, Communicator& communicator, const Config& config,
                         int64_t parameters, at::Device device);

}  // namespace attend
