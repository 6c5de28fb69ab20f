#pragma once

#include <c10/core/Device.h>

#include <atomic>
#include <functional>

#include "core/base/errors.h"
#include "decode/translation_ranks.h"
#include "launcher/engine_commands.h"

namespace attend {

// A command that works through a text, which any number of ranks can share.
struct SharedTextJob {
  const RanksRequest& request;
  std::vector<std::string> models;
  // The paths that rank 0 reads and writes. On a worker, one that names a stream of the launcher is
  // changed so that it leads there.
  std::vector<std::string*> inputs;
  std::vector<std::string*> outputs;
  bool names_a_file;  // and not only streams, which may be another text on each rank
  bool resumes;       // after a stop
  std::function<void()> check_paths;
  std::function<ExitStatus(TranslationRanks&, at::Device, const std::atomic<bool>& stop_requested)>
      work;
};

// Does the job on the ranks that it is meant for: in this process, on workers that it starts, or
// with the others that mpirun or srun have started. Returns the exit status.
int run_on_its_ranks(const SharedTextJob& job);

// False for "-", and for the pipe of a shell's <(...).
bool is_named_file(const std::string& path);

}  // namespace attend
