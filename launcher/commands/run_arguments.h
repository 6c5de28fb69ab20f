#pragma once

#include "launcher/commands/commands.h"
#include "launcher/engine_commands.h"

namespace attend {

// The options that attend train and attend distil share.
inline void add_run_options(CLI::App& command, TrainArguments& arguments) {
  TrainRequest& request = arguments.request;
  command.add_option("--data", request.data, "A folder from attend prepare")
      ->required()
      ->option_text("DATA");
  command.add_option("--out", request.out, "The run's folder")->required()->option_text("RUN");
  add_workers_option(command, arguments.workers);
  command.add_option("--init", request.init, "A model that gives a new run its shape and weights")
      ->option_text("MODEL");
  add_number(command, "--max-restarts", arguments.max_restarts, {0, 1e6},
             "After a failure, go on from the last checkpoint so many times");
}

}  // namespace attend
