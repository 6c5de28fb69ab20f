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
  int at_our_death;               // the signal that the child gets when this process dies
  std::vector<int> blocked;       // signals blocked in the child; all others are unblocked
  std::function<void()> prepare;  // runs in the child, between fork and exec
};

// Starts `command`, whose first word is looked for on PATH.
pid_t start_child(std::vector<std::string> command, const ChildOptions& options);

// Returns the children of `ancestor`, their children, and so on. Parents come before their
// children.
std::vector<pid_t> descendants_of(pid_t ancestor);

}  // namespace attend
