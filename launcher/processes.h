#pragma once

#include <sys/types.h>

#include <csignal>
#include <functional>
#include <string>
#include <vector>

namespace attend {

sigset_t set_of(const std::vector<int>& signals);

struct ChildOptions {
  int at_our_death;               // the signal that it then gets, so that none is left behind
  std::vector<int> blocked;       // all others are unblocked
  std::function<void()> prepare;  // in the child, before `command` replaces it
};

// Starts `command`, whose first word is looked for on PATH.
pid_t start_child(std::vector<std::string> command, const ChildOptions& options);

// Parents come before their children.
std::vector<pid_t> descendants_of(pid_t ancestor);

}  // namespace attend
