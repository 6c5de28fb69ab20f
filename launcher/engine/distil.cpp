#include "core/base/activity.h"
#include "core/base/log.h"
#include "core/base/progress.h"
#include "launcher/engine/commands.h"
#include "launcher/engine/mpi_ranks.h"
#include "launcher/engine/training_ranks.h"
#include "train/distil/student_data.h"
#include "train/distil/teaching.h"
#include "train/run/preflight.h"

namespace attend {
namespace {

class Distillation {
 public:
  explicit Distillation(const DistilArguments& arguments)
      : teaching_(arguments.teaching),
        given_(arguments.request),
        run_(given_.out),
        folder_(run_) {}

  // Changes no file. Teaching can take days, so the student's settings are first tried on the
  // original data.
  Config check() {
    origin_ = folder_.checked_origin(teaching_, given_.data);
    TrainRequest request = folder_.has_student_data() ? student() : given_;
    if (!folder_.has_student_data() && !teaching_.texts.empty()) {  // each is one more corpus
      std::erase_if(request.overrides, [](const std::string& setting) {
        return setting.starts_with("train.corpus_weights=") ||
               setting.starts_with("train.reweight_to=");
      });
    }
    const Job job(request);
    check_deploys(job);
    return job.config;
  }

  ExitStatus work(World& world, const RankHardware& hardware, const std::atomic<bool>& stop) {
    Config config;
    world.together([&] { config = check(); });
    if (world.broadcast(folder_.has_student_data() ? "whole" : "").empty()) {
      if (!make_student_data(world, config.runtime, hardware.device, stop)) return kInterrupted;
      mark_start_of_command();  // train.minutes is the student's time
    }
    return train(world, student(), hardware, stop);
  }

 private:
  TrainRequest student() const {
    TrainRequest request = given_;
    request.data = folder_.student_data();
    return request;
  }

  // Returns false after a stop. The run's status.json tells a job script how it ended.
  bool make_student_data(World& world, const RuntimeConfig& runtime, at::Device device,
                         const std::atomic<bool>& stop) const {
    MpiRanks ranks(world);
    std::vector<Model> teachers = load_on_all_ranks(teaching_.teachers, ranks, device, runtime);
    std::optional<Dataset> data;
    world.together([&] { data.emplace(given_.data); });
    const std::unique_ptr<Lease> lease = claim_run_folder(world, run_);
    world.on_first_rank([&] {
      folder_.write_origin(origin_);
      run_.open(/*step=*/0);
    });
    try {
      world.on_first_rank([&] { data->verify(); });
      if (!teach(teaching_, std::move(teachers), *data, folder_, ranks, stop)) {
        world.on_first_rank([&] { run_.write_status(RunState::kStopped, /*step=*/0, "signal"); });
        return false;
      }
      activity::begin(activity::Phase::kLoading, /*step=*/0);
      world.on_first_rank([&] { prepare_student_data(folder_, *data, teaching_.texts.size()); });
      return true;
    } catch (const JointError& error) {
      if (world.is_first()) run_.note_failure(/*step=*/0, error.what());
      throw;
    }
  }

  const DistilRequest& teaching_;
  const TrainRequest& given_;
  RunFolder run_;
  DistilFolder folder_;
  Json origin_;  // once check() has run
};

}  // namespace

int run(const DistilArguments& arguments) {
  Distillation distillation(arguments);
  return run_on_training_ranks({.arguments = arguments,
                                .check = std::bind_front(&Distillation::check, &distillation),
                                .work = std::bind_front(&Distillation::work, &distillation)});
}

}  // namespace attend
