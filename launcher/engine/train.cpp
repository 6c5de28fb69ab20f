#include "launcher/engine/commands.h"
#include "launcher/engine/training_ranks.h"

namespace attend {

int run(const TrainArguments& arguments) {
  const TrainRequest& request = arguments.request;
  return run_on_training_ranks(
      {.arguments = arguments,
       .check = [&] { return Job(request).config; },
       .work =
           [&](World& world, const RankHardware& hardware, const std::atomic<bool>& stop) {
             return train(world, request, hardware, stop);
           }});
}

}  // namespace attend
