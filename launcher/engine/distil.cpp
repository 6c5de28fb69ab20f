#include <future>
#include <thread>

#include "core/base/activity.h"
#include "core/base/progress.h"
#include "core/device/cores.h"
#include "launcher/engine/commands.h"
#include "launcher/engine/mpi_ranks.h"
#include "launcher/engine/training_ranks.h"
#include "train/distil/splice_count.h"
#include "train/distil/student_check.h"
#include "train/distil/student_data.h"
#include "train/distil/teaching.h"
#include "train/run/preflight.h"

namespace attend {
namespace {

// A flag that follows the stop signal, and is also set when train.time_limit_minutes are over.
class StopOrTimeLimit {
 public:
  StopOrTimeLimit(const std::atomic<bool>& signalled, double minutes)
      : watcher_([this, &signalled, minutes](const std::stop_token& is_over) {
          const Stopwatch clock;
          for (; !is_over.stop_requested();
               std::this_thread::sleep_for(std::chrono::milliseconds(20)))
            flag_ = signalled || (minutes > 0 && clock.seconds() >= 60 * minutes);
        }) {}

  const std::atomic<bool>& flag() const { return flag_; }

 private:
  std::atomic<bool> flag_ = false;
  std::jthread watcher_;
};

class Distillation {
 public:
  explicit Distillation(const DistilArguments& arguments)
      : teaching_(arguments.teaching), given_(arguments.request), run_(given_.out), folder_(run_) {
    given_.teacher = teaching_.teachers.front();
  }

  // Changes no file.
  Config check() {
    origin_ = folder_.checked_origin(teaching_, given_.data);
    const Job job =
        folder_.has_student_data() ? Job(student()) : trial_job(given_, teaching_.texts.size());
    check_deploys(job);
    return job.config;
  }

  ExitStatus work(World& world, const RankHardware& hardware, const std::atomic<bool>& signalled) {
    world.on_first_rank([&] { check(); });
    TrainRequest request = student();
    if (!has_student_data(world)) {
      const Stopwatch teaching;
      world.on_first_rank([&] { settle_splices(hardware.of_all); });
      if (!make_student_data(world, hardware.device, signalled)) return kInterrupted;
      request.seconds_of_teaching = teaching.seconds();
      mark_start_of_command();  // train.minutes is the student's time
    }
    return train(world, request, hardware, signalled);
  }

 private:
  TrainRequest student() const {
    TrainRequest request = given_;
    request.data = folder_.student_data();
    return request;
  }

  // A resume keeps the number, whatever its hardware and its settings.
  void settle_splices(const Hardware& hardware) {
    Json& splices = origin_["--splices"];
    if (splices.is_null()) {
      splices =
          suitable_splices(trial_job(given_, teaching_.texts.size(), hardware), teaching_.texts);
    }
    teaching_.splices = splices.get<int64_t>();
  }

  bool has_student_data(World& world) const {
    return !world.broadcast(world.is_first() && folder_.has_student_data() ? "whole" : "").empty();
  }

  // Returns false after a stop. The run's status.json tells a job script how it ended.
  bool make_student_data(World& world, at::Device device,
                         const std::atomic<bool>& signalled) const {
    Config config;
    std::optional<Dataset> data;
    world.together([&] {
      config = settings_for(given_).config;
      data.emplace(given_.data);
    });
    const StopOrTimeLimit stop(signalled, config.runtime.time_limit_minutes);
    MpiRanks ranks(world);
    std::vector<Model> teachers =
        load_on_all_ranks(teaching_.teachers, ranks, device, config.runtime);
    const std::unique_ptr<Lease> lease = claim_run_folder(world, run_);
    world.on_first_rank([&] {
      folder_.write_origin(origin_);
      run_.open(/*step=*/0);
    });
    try {
      world.on_first_rank([&] { data->verify(); });
      if (teach(teaching_, std::move(teachers), *data, folder_, ranks, stop.flag())) {
        activity::begin(activity::Phase::kLoading, /*step=*/0);
        world.on_first_rank([&] { prepare_on_all_cores(*data, config.model, stop.flag()); });
      }
    } catch (const JointError& error) {
      if (world.is_first()) run_.note_failure(/*step=*/0, error.what());
      throw;
    }
    if (has_student_data(world)) return true;
    world.on_first_rank([&] {
      run_.write_status(RunState::kStopped, /*step=*/0, signalled ? "signal" : "time limit");
    });
    return false;
  }

  // The other ranks wait meanwhile, so their cores are free. Only the new thread leaves this
  // rank's.
  void prepare_on_all_cores(const Dataset& data, const ModelConfig& model,
                            const std::atomic<bool>& stop) const {
    std::async(std::launch::async, [&] {
      cores_before_binding_.bind_to({0, cores_before_binding_.size()});
      prepare_student_data(folder_, data, teaching_.texts.size(), model, stop);
    }).get();
  }

  DistilRequest teaching_;  // settle_splices() completes it on rank 0, which reads the sources
  TrainRequest given_;
  RunFolder run_;
  DistilFolder folder_;
  CoreSet cores_before_binding_;
  Json origin_;  // on rank 0, once check() has run
};

}  // namespace

int run(const DistilArguments& arguments) {
  Distillation distillation(arguments);
  return run_on_training_ranks({.arguments = arguments,
                                .check = std::bind_front(&Distillation::check, &distillation),
                                .work = std::bind_front(&Distillation::work, &distillation)});
}

}  // namespace attend
