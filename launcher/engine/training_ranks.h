#pragma once

#include <atomic>
#include <functional>

#include "launcher/engine/rank_job.h"
#include "launcher/engine_commands.h"

// What attend train and attend distil share.
namespace attend {

struct TrainingCommand {
  const TrainArguments& arguments;
  // Returns the settings, or throws what is wrong with the command before any worker starts.
  std::function<Config()> check;
  std::function<ExitStatus(World&, const RankHardware&, const std::atomic<bool>& stop_requested)>
      work;
};

// Does the work in this process, on workers that it starts, or with the others that mpirun or srun
// have started. Returns the exit status.
int run_on_training_ranks(const TrainingCommand& command);

// Throws an InputError if the program of train.deploy cannot run the job's model.
void check_deploys(const Job& job);

// Trains from the first step, or from the run's newest checkpoint. All ranks call it together.
ExitStatus train(World& world, const TrainRequest& request, const RankHardware& hardware,
                 const std::atomic<bool>& stop_requested);

}  // namespace attend
