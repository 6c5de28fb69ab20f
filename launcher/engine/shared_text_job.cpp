#include "launcher/engine/shared_text_job.h"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "checkpoint/model_files.h"
#include "core/base/files.h"
#include "core/base/log.h"
#include "core/device/cores.h"
#include "core/device/gpu.h"
#include "launcher/engine/binding.h"
#include "launcher/engine/devices.h"
#include "launcher/engine/launchers_streams.h"
#include "launcher/engine/mpi_ranks.h"
#include "launcher/engine/rank.h"
#include "launcher/engine/signals.h"
#include "launcher/engine/workers.h"

namespace attend {
namespace {

const std::atomic<bool> kNeverStops = false;

at::Device device_of(const RanksRequest& request, int local_rank) {
  if (!uses_gpus(request.hardware.device, "--device cpu")) return at::kCPU;
  return claim_gpu(local_rank % gpu::count(), request.hardware);
}

ExitStatus work_alone(const SharedTextJob& job) {
  job.check_paths();
  // A caught signal would have to wait for a pipe's next line. What is written is safe either way.
  const bool reads_files = std::ranges::all_of(job.inputs, [](const std::string* path) {
    return path->empty() || can_be_read_twice(*path);
  });
  const std::atomic<bool>& stop_requested =
      reads_files && job.resumes ? catch_stop_signals() : kNeverStops;
  prepare_to_compute(job.request.hardware.threads);
  TranslationRanks alone;
  return job.work(alone, device_of(job.request, 0), stop_requested);
}

// Nothing if the ranks were given different commands.
std::optional<ExitStatus> work_as_rank(World& world, const SharedTextJob& job,
                                       const std::atomic<bool>& stop_requested) {
  const RanksRequest& request = job.request;
  const std::string command = request.command + fs::current_path().string();
  if (!request.workers && world.any(std::array{world.broadcast(command) != command})[0]) return {};

  at::Device device = at::kCPU;
  world.together([&] {
    check_workers_option(world, request.workers);
    if (world.is_first()) {
      for (std::string* path : job.inputs) take_over_input(*path);
      for (std::string* path : job.outputs) take_over_output(*path);
      job.check_paths();
    }
    device = device_of(request, world.local_rank());
  });
  bind_to_cores(world, request.hardware.threads);
  std::set<std::string> hosts;
  for (int rank = 0; world.is_first() && rank < world.size(); ++rank)
    hosts.insert(world.host_of(rank));
  log::info("{} ranks on {} host(s) share the input", world.size(), hosts.size());
  MpiRanks ranks(world);
  return job.work(ranks, device, stop_requested);
}

int start_workers(const SharedTextJob& job, int64_t workers) {
  job.check_paths();  // a mistake is reported before any worker starts
  for (const std::string& model : job.models) find_model(model);
  for (const std::string* path : job.outputs) {
    if (*path == "-" || *path == "/dev/stdout") share_standard_output();
  }
  const int status = launch_workers(workers, {.can_stop = job.resumes});
  if (status == kFailed && job.resumes)
    log::info("The same command goes on from what has been written");
  return status;
}

}  // namespace

bool is_named_file(const std::string& path) {
  return path != "-" && !names_a_descriptor(path);
}

// The ranks of mpirun or srun share the work if they have --workers, or else one command that names
// a file to read or write. A job may also run a command of its own on each rank.
int run_on_its_ranks(const SharedTextJob& job) {
  const std::optional<int64_t> workers = job.request.workers;
  if (!is_started_as_worker()) {
    return workers.value_or(1) > 1 ? start_workers(job, *workers) : work_alone(job);
  }
  if (workers ? workers == 1 : !job.names_a_file) return work_alone(job);
  if (!workers && std::getenv("PMIX_RANK") == nullptr) {
    log::warn(
        "this task works through all of its input. For the tasks to share one, use srun "
        "--mpi=pmix, or give --workers");
    return work_alone(job);
  }
  const std::atomic<bool>& stop_requested = job.resumes ? catch_stop_signals() : kNeverStops;
  bool is_alone = false;
  const ExitStatus status = run_as_rank([&](World& world) {
    const auto shared = work_as_rank(world, job, stop_requested);
    is_alone = !shared;
    return shared.value_or(kDone);
  });
  if (!is_alone) return status;
  log::mute_below(log::Level::kInfo);
  return work_alone(job);
}

}  // namespace attend
