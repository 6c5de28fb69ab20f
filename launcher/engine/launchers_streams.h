#pragma once

#include <string>

// mpirun hands on neither standard input nor the pipe of a shell's <(...), and hides an error in
// writing standard output. So under our own launcher a worker opens the launcher's, through /proc.
namespace attend {

// The launcher calls this before it starts the workers, so that they can append to its output.
void share_standard_output();

// A worker calls these two. If `path` is "-" or a descriptor such as /dev/fd/63, it afterwards
// leads to the launcher's stream. Under mpirun or srun alone, nothing changes.
void take_over_input(std::string& path);
void take_over_output(std::string& path);

}  // namespace attend
