#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

// What Linux counts of the network's traffic. What cannot be read is left out, and is no error.
namespace attend {

// An active port of an InfiniBand, RoCE, Slingshot, EFA or other RDMA adapter.
struct RdmaPort {
  std::string name;            // as UCX and NCCL write it: mlx5_0:1
  std::string kind;            // InfiniBand, RoCE, Slingshot, EFA or RDMA
  double gigabits = 0;         // the link's speed, in Gbit/s
  int64_t bytes_received = 0;  // by all processes of the host

  bool needs_libfabric() const { return kind == "Slingshot" || kind == "EFA"; }
};

std::vector<RdmaPort> active_rdma_ports();

// Quicker than active_rdma_ports(), since it reads no counter.
bool has_slingshot_or_efa();

struct TcpConnection {
  std::string interface;
  int64_t bytes_received = 0;
};

// This process's TCP connections, by their sockets' inodes. Returns nothing if the kernel counts no
// bytes, as in some sandboxes.
std::optional<std::map<uint64_t, TcpConnection>> tcp_connections();

// An interface's speed in Gbit/s, or 0 if Linux does not know it.
double gigabits_of(const std::string& interface);

}  // namespace attend
