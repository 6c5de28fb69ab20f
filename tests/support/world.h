#pragma once

#include "comm/world.h"

namespace attend {

// For tests that run under mpirun, or alone. MPI starts once a process.
inline World& world() {
  static World instance;
  return instance;
}

}  // namespace attend
