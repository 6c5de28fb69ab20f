#include <cstdlib>
#include <set>

#include "checkpoint/model_files.h"
#include "core/base/files.h"
#include "core/base/log.h"
#include "core/device/cores.h"
#include "core/device/gpu.h"
#include "launcher/engine/binding.h"
#include "launcher/engine/commands.h"
#include "launcher/engine/devices.h"
#include "launcher/engine/launchers_streams.h"
#include "launcher/engine/rank.h"
#include "launcher/engine/signals.h"
#include "launcher/engine/translation.h"
#include "launcher/engine/workers.h"

namespace attend {
namespace {

const std::atomic<bool> kNeverStops = false;

class MpiRanks : public TranslationRanks {
 public:
  explicit MpiRanks(World& world) : world_(world) {}

  int rank() const override { return world_.rank(); }
  int size() const override { return world_.size(); }
  void together(const std::function<void()>& work) override { world_.together(work); }
  std::string broadcast(std::string text) override { return world_.broadcast(std::move(text)); }
  std::vector<std::string> gather(const std::string& text) override { return world_.gather(text); }

 private:
  World& world_;
};

void check_texts(const TranslationRequest& request) {
  for (const std::string& input : {request.input, request.to_score}) {
    if (!input.empty()) check_readable(input);
    if (std::error_code absent;
        request.output != "-" && fs::is_regular_file(request.output, absent) &&
        fs::equivalent(input == "-" ? "/dev/stdin" : input, request.output, absent)) {
      throw InputError("{} is both an input and --output: the input would be lost", request.output);
    }
  }
  if (request.input == "-" && request.to_score == "-") {
    throw InputError("standard input can be only one of the texts: name a file for the other");
  }
}

at::Device device_of(const TranslationRequest& request, int local_rank) {
  if (!uses_gpus(request.hardware.device, "--device cpu")) return at::kCPU;
  return claim_gpu(local_rank % gpu::count(), request.hardware);
}

ExitStatus translate_alone(const TranslationRequest& request) {
  check_texts(request);
  // A caught signal would have to wait for a pipe's next line. What is written is safe either way.
  const bool reads_files = can_be_read_twice(request.input) &&
                           (request.to_score.empty() || can_be_read_twice(request.to_score));
  const std::atomic<bool>& stop_requested =
      reads_files && ResumableOutput::suits(request.output) ? catch_stop_signals() : kNeverStops;
  prepare_to_compute(request.hardware.threads);
  TranslationRanks alone;
  return run_translation(request, alone, device_of(request, 0), stop_requested);
}

// Standard input and the pipe of a <(...) may be another text on each rank, under the same name.
bool names_a_shared_file(const TranslationRequest& request) {
  const auto is_file = [](const std::string& path) {
    return path != "-" && !names_a_descriptor(path);
  };
  return is_file(request.input) || is_file(request.output);
}

// Nothing if the ranks were given different commands.
std::optional<ExitStatus> translate_as_rank(World& world, TranslationRequest request,
                                            const std::atomic<bool>& stop_requested) {
  const std::string command = request.command + fs::current_path().string();
  if (!request.workers && world.any(std::array{world.broadcast(command) != command})[0]) return {};

  at::Device device = at::kCPU;
  world.together([&] {
    check_workers_option(world, request.workers);
    if (world.is_first()) {
      for (std::string* path : {&request.input, &request.to_score}) take_over_input(*path);
      take_over_output(request.output);
      check_texts(request);
    }
    device = device_of(request, world.local_rank());
  });
  bind_to_cores(world, request.hardware.threads);
  std::set<std::string> hosts;
  for (int rank = 0; world.is_first() && rank < world.size(); ++rank)
    hosts.insert(world.host_of(rank));
  log::info("{} ranks on {} host(s) share the input", world.size(), hosts.size());
  MpiRanks ranks(world);
  return run_translation(request, ranks, device, stop_requested);
}

int start_workers(const TranslationRequest& request, int64_t workers) {
  check_texts(request);  // a mistake is reported before any worker starts
  for (const std::string& model : request.models) find_model(model);
  const bool resumes = ResumableOutput::suits(request.output);
  if (request.output == "-" || request.output == "/dev/stdout") share_standard_output();
  const int status = launch_workers(workers, {.can_stop = resumes});
  if (status == kFailed && resumes)
    log::info("The same command goes on from what has been written");
  return status;
}

}  // namespace

// The ranks of mpirun or srun share the work if they have --workers, or else one command that names
// a file to read or write. A job may also run a translate of its own on each rank.
int run(const TranslationRequest& request) {
  const std::optional<int64_t> workers = request.workers;
  if (!is_started_as_worker()) {
    return workers.value_or(1) > 1 ? start_workers(request, *workers) : translate_alone(request);
  }
  if (workers ? workers == 1 : !names_a_shared_file(request)) return translate_alone(request);
  if (!workers && std::getenv("PMIX_RANK") == nullptr) {
    log::warn(
        "this task translates all of its input. For the tasks to share one, use srun --mpi=pmix, "
        "or give --workers");
    return translate_alone(request);
  }
  const std::atomic<bool>& stop_requested =
      ResumableOutput::suits(request.output) ? catch_stop_signals() : kNeverStops;
  bool is_alone = false;
  const ExitStatus status = run_as_rank([&](World& world) {
    const auto shared = translate_as_rank(world, request, stop_requested);
    is_alone = !shared;
    return shared.value_or(kDone);
  });
  if (!is_alone) return status;
  log::mute_below(log::Level::kInfo);
  return translate_alone(request);
}

}  // namespace attend
