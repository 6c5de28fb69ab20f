#pragma once

namespace attend {

// Arranges that the programs which this process starts or becomes load the site's libfabric in the
// place of attend's own.
//
// NCCL reaches Slingshot and EFA through a plugin, which uses whichever libfabric the process has
// loaded. Our Open MPI would load its own first, and that has no driver for Slingshot and cannot
// read a GPU's memory.
//
// The site's is the first on LD_LIBRARY_PATH that is new enough for Open MPI. On a host with one of
// those networks, it may also be one that the system's loader knows.
void prefer_site_libfabric();

}  // namespace attend
