#pragma once

#include <string>
#include <vector>

#include "core/base/errors.h"

namespace attend {

// Runs `attend COMMAND ARGUMENTS...` as a child, and passes on the signals that ask for a stop.
// After one of them the result is kInterrupted, however the child ended.
ExitStatus run_subcommand(const std::string& command, std::vector<std::string> arguments);

}  // namespace attend
