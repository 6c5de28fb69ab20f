#pragma once

#include <sys/types.h>

#include <csignal>
#include <functional>
#include <string>
#include <vector>

namespace attend {

sigset_t set_of(const std::vector<int>& signals);

// The program's name and its arguments, as this process got them.
std::vector<std::string> own_command_line();

// Replaces this process with `program`, which gets `command` as its command line. Returns only if
// that fails, with errno set.
void become(const std::string& program, std::vector<std::string> command);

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
