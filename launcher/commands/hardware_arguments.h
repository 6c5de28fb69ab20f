#pragma once

#include "launcher/commands/commands.h"
#include "launcher/engine_commands.h"

namespace attend {

// --device, --precision, --threads and --workers, of a command whose text ranks can share.
class HardwareArguments {
 public:
  void add_options(CLI::App& command);
  // Once `command` is parsed. Throws an InputError for a word that is no device or precision.
  RanksRequest request(const CLI::App& command) const;

 private:
  std::string device_ = "auto";
  std::string precision_ = "auto";
  std::optional<int64_t> threads_;
  std::optional<int64_t> workers_;
};

}  // namespace attend
