#pragma once

#include <string>

// mpirun hands on neither standard input nor the pipe of a shell's <(...), and hides an error in
// writing standard output. So under our own launcher a worker opens the launcher's, through /proc.
namespace attend {

// For the launcher, before it starts the workers.
void share_standard_output();

// For a worker: afterwards `path` means here what it did to the launcher. Without one, nothing
// changes.
void take_over_input(std::string& path);
void take_over_output(std::string& path);

}  // namespace attend
