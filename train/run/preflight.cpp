#include "train/run/preflight.h"

#include <ATen/ops/zeros.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <sstream>
#include <thread>

#include "checkpoint/run_checkpoints.h"
#include "core/base/files.h"
#include "core/base/hash.h"
#include "core/base/log.h"
#include "core/base/progress.h"
#include "core/config/settings.h"
#include "core/device/cores.h"
#include "core/device/gpu.h"
#include "core/device/precision.h"

namespace attend {
namespace {

// A line for each thing that must be equal on all ranks.
std::vector<std::string> facts_of(Config config, const Dataset* data) {
  config.runtime.threads.reset();
  std::vector<std::string> facts;
  for (const Setting& setting : settings_of(config)) {
    facts.push_back(setting.key + " = " + setting.text());
  }
  if (data == nullptr) return facts;
  facts.push_back("data with the content_hash " + data->content_hash());
  facts.push_back("the vocabulary " + data->vocabularies().fingerprint());
  std::string& sets = facts.emplace_back("the validation sets");
  for (const ValidationSet& set : data->validation()) {
    sets += fmt::format(" {} ({} pairs)", set.name, set.pairs.pairs());
  }
  return facts;
}

// An estimate where the run is counted in epochs.
int64_t saves_to_come(const Job& job, const RunPoint& point) {
  const CheckpointConfig& checkpoint = job.config.checkpoint;
  if (is_finished(job.config.stopping, point)) return 0;
  if (job.config.stopping.minutes > 0) return 1 + checkpoint.keep;  // its steps are not known yet
  const RunLength length = job.length();
  const auto epoch_steps = static_cast<int64_t>(length.steps_an_epoch());
  const int64_t end = length.steps();
  const int64_t steps = std::max<int64_t>(0, end - std::max(point.step, checkpoint.first_step) - 1);
  const auto every = [&](int64_t period) { return period > 0 ? steps / period : 0; };
  return 1 + every(checkpoint.every_steps) + every(checkpoint.every_epochs * epoch_steps);
}

// The best of a few, in seconds. A GPU goes by its own clock, over several runs in a row: the time
// that the host takes to start one and to see its end is as long as an exchange between close GPUs.
double time_of(World& world, at::Device device, const std::function<void()>& work) {
  constexpr int kInARow = 4;
  const auto on_gpu = [&] {
    work();  // until the last rank has come
    return gpu::seconds_of([&] {
             for (int run = 0; run < kInARow; ++run) work();
           }) /
           kInARow;
  };
  const auto on_cpu = [&] {
    const Stopwatch clock;
    work();
    world.barrier();  // a rank whose last message is on its way is done before the one it is for
    return clock.seconds();
  };
  double best = INFINITY;
  for (int round = 0; round < (device.is_cuda() ? 2 : 3); ++round) {
    world.barrier();
    best = std::min(best, device.is_cuda() ? on_gpu() : on_cpu());
  }
  return best;
}

// Slurm has reserved every GPU that a rank sees, so one without a rank is paid for and idle.
void warn_of_idle_gpus(World& world, at::Device device) {
  std::string own;
  if (device.is_cuda() && std::getenv("SLURM_JOB_ID") != nullptr) {
    for (int index = 0; index < gpu::count(); ++index) {
      own += fmt::format("{} ", hash64(gpu::card(index).uuid));  // which may hold any bytes
    }
  }
  std::set<std::string> on_host;
  for (const std::string& list : world.exchange_on_host(own)) {
    std::istringstream cards(list);
    for (std::string card; cards >> card;) on_host.insert(card);
  }
  const bool counts = world.local_rank() == 0;
  const int64_t idle_here = std::max<int64_t>(0, std::ssize(on_host) - world.local_size());
  std::array<double, 2> sums{counts ? 1.0 * idle_here : 0, counts ? 1.0 * on_host.size() : 0};
  world.sum(sums);
  const auto [idle, all] = sums;
  if (idle == 0) return;
  log::warn(
      "{} of this job's {} GPUs are IDLE, since a rank uses one GPU.\n  Start a task for each GPU "
      "(srun --ntasks-per-node), or use slurm/train.sbatch, which does",
      idle, all);
}

void check_ranks_agree(World& world, const Config& config, const Dataset* data) {
  const std::vector<std::string> ours = facts_of(config, data);
  std::istringstream firsts(world.broadcast(fmt::to_string(fmt::join(ours, "\n"))));
  world.together([&] {
    for (std::string first; const std::string& fact : ours) {
      std::getline(firsts, first);
      if (fact == first) continue;
      throw InputError(
          "{} sees {}, but rank 0 sees {}. All ranks need the same config and data: put both on a "
          "shared file system",
          host_name(), fact, first);
    }
  });
}

}  // namespace

void check_cards_differ(std::vector<std::string> cards) {
  std::ranges::sort(cards);
  const auto distinct = std::unique(cards.begin(), cards.end()) - cards.begin();
  if (distinct == std::ssize(cards)) return;
  throw InputError(
      "{} has {} ranks on {} GPU(s), and NCCL needs a GPU for each rank: start one rank a GPU (in "
      "Slurm, --ntasks-per-node equal to --gpus-per-node), or give comm.backend=mpi",
      host_name(), cards.size(), distinct);
}

void check_ranks(World& world, const Config& config, const Dataset* data, at::Device device) {
  check_ranks_agree(world, config, data);

  // NCCL_HOSTID makes NCCL take ranks for separate hosts, which is how it is tested on one card.
  const char* host_id = std::getenv("NCCL_HOSTID");
  const std::string card =
      device.is_cuda() ? gpu::card(device.index()).uuid + (host_id != nullptr ? host_id : "") : "";
  const std::vector<std::string> cards = world.exchange_on_host(card);
  world.together([&] {
    if (uses_nccl(world, config.comm.backend, device)) check_cards_differ(cards);
  });
}

std::unique_ptr<Lease> claim_run_folder(World& world, const RunFolder& run) {
  constexpr double kSecondsForCachesToExpire = 10;
  std::unique_ptr<Lease> lease;
  world.on_first_rank([&] {
    run.create();
    lease = std::make_unique<Lease>(run.path());
  });
  const std::string token = world.broadcast(lease ? lease->token() : "");
  world.together([&] {
    for (const Stopwatch waited; Lease::token_in(run.path()) != token;) {
      if (waited.seconds() > kSecondsForCachesToExpire) {
        throw InputError(
            "{} does not see the run folder {} that rank 0 writes to: put --out on a file system "
            "that all nodes share",
            host_name(), run.path());
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(200));
    }
  });
  return lease;
}

void check_room(World& world, const Job& job, const RunPoint& point) {
  world.on_first_rank([&] {
    const FlatLayout layout = job.layout();
    const double slots = job.method.optimizer->state_names().size() +
                         (job.config.optimizer.moving_average > 0 ? 1 : 0);  // beside the weights
    const double each =
        (layout.parameters() + slots * layout.trainable_parameters()) * sizeof(float);
    const CheckpointConfig& kept = job.config.checkpoint;
    const bool validates = job.config.validation.valid_every > 0 && !job.data.validation().empty();
    const int64_t keep =
        kept.keep > 0 ? kept.keep + std::max<int64_t>(kept.keep_best, validates ? 1 : 0) : 0;
    // A new checkpoint is whole before an old one goes.
    const int64_t most =
        std::max<int64_t>(1, keep + 1 - std::ssize(RunCheckpoints(job.run.path()).all()));
    const int64_t count = std::min(saves_to_come(job, point), keep > 0 ? most : INT64_MAX);
    const auto free = static_cast<double>(fs::space(job.run.path()).available);
    if (free >= count * each) return;
    throw InputError(
        "{} has {:.1f} MB free, but the run needs room for {} more checkpoint(s) of {:.1f} MB: "
        "free some, lower checkpoint.keep, or choose another --out",
        job.run.path(), free / 1e6, count, each / 1e6);
  });
}

std::string describe_ranks(World& world, at::Device device) {
  warn_of_idle_gpus(world, device);
  const std::vector<std::string> places =
      world.gather(describe(device) + " on cores " + CoreSet().list());
  std::map<std::string, std::string> hosts;
  for (int rank = 0; rank < std::ssize(places); ++rank) {
    std::string& lines = hosts[world.host_of(rank)];
    lines += fmt::format("\n  {}: rank {}: {}", world.host_of(rank), rank, places[rank]);
  }
  std::string text = fmt::format("{} rank(s) on {} host(s)", world.size(), hosts.size());
  for (const auto& [host, lines] : hosts) text += lines;
  return text;
}

std::string measure_link(World& world, Communicator& communicator, const Config& config,
                         int64_t parameters, at::Device device) {
  if (world.size() == 1) return "One rank exchanges no gradients";
  const at::ScalarType wire = config.comm.wire == WireFormat::kBf16 ? at::kBFloat16 : at::kFloat;
  at::Tensor sample =
      at::zeros({std::min<int64_t>(parameters, device.is_cuda() ? 1 << 24 : 1 << 21)},
                at::dtype(wire).device(device));
  const double sample_seconds = time_of(world, device, [&] { communicator.all_reduce(sample); });
  // On a GPU, the feed-forward GEMM of a rank's share of a step; on a CPU, any that fits its cache.
  const int64_t rows =
      device.is_cuda() ? std::min<int64_t>(config.data.batch_tokens / world.size() + 1, 8192) : 384;
  const int64_t depth = device.is_cuda() ? config.model.d_model : rows;
  const int64_t columns = device.is_cuda() ? config.model.d_ff : rows;
  const at::ScalarType type =
      device.is_cuda() ? choose_precision(config.runtime, device) : at::kFloat;
  const at::Tensor input = at::zeros({rows, depth}, at::dtype(type).device(device));
  const at::Tensor matrix = at::zeros({depth, columns}, input.options());
  const double flops =
      2.0 * rows * depth * columns / time_of(world, device, [&] { input.mm(matrix); });

  // A weight costs six operations for each token. A step runs at about half the GEMM's rate.
  const double compute = 2 * 6.0 * parameters * config.data.batch_tokens / world.size() / flops;
  const double exchange = sample_seconds * parameters / sample.numel();
  if (exchange > compute / 2) {
    log::warn(
        "the link will hold training back:\n  exchanging the gradients takes about {:.0f} ms, and "
        "computing them {:.0f} ms (estimates).\n  Raise train.batch_tokens, give comm.wire=bf16, "
        "or use fewer ranks",
        1e3 * exchange, 1e3 * compute);
  }
  return fmt::format("All-reduce: {:.4g} MB/s, so about {:.3g} ms for this model's gradients",
                     sample.nbytes() / sample_seconds / 1e6, 1e3 * exchange);
}

}  // namespace attend
