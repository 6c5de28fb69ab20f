#pragma once

#include <sys/types.h>

#include <atomic>
#include <csignal>
#include <initializer_list>
#include <vector>

// The signals that ask a run to save and stop are SIGUSR1, SIGTERM, Ctrl-C and, unless nohup has
// had it ignored, SIGHUP. A run also outlives the reader of its messages: Ctrl-C ends `tee` first.
namespace attend {

// From this call on, a stop signal sets the returned flag instead of ending the process. A second
// Ctrl-C still ends the process.
const std::atomic<bool>& catch_stop_signals();

// For a process that starts a run as its child: blocks the stop signals, Ctrl-Z, SIGCHLD and
// `others`, and returns them all, to be taken with sigwaitinfo.
sigset_t block_signals_to_pass_on(std::initializer_list<int> others = {});
bool is_stop_signal(int signal);

// Ctrl-Z, for children that the terminal does not reach: sends them `signal`, suspends this
// process, and lets them go on when it does.
void suspend_with(const std::vector<pid_t>& processes, int signal);

}  // namespace attend
