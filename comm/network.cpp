#include "comm/network.h"

#include <ATen/ops/zeros.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <set>
#include <sstream>

#include "core/base/loaded_library.h"
#include "core/base/log.h"
#include "core/base/traffic.h"
#include "core/device/gpu.h"

namespace attend {
namespace {

// Every host receives at least the whole sample. A link that carries a 32nd of it counts as used,
// which is far more than heartbeats and handshakes come to.
constexpr int64_t kSampleBytes = 4 << 20;
constexpr int64_t kLeastBytes = kSampleBytes / 32;

// The names of the interfaces and ports that are in use, by their kind: TCP, InfiniBand and so on.
using Links = std::map<std::string, std::set<std::string>>;

class TrafficMeter {
 public:
  // A port's count is the whole host's, and slow to read, so one rank a host does that.
  explicit TrafficMeter(bool reads_ports) : connections_(tcp_connections()) {
    if (!reads_ports) return;
    for (const RdmaPort& port : active_rdma_ports()) ports_[port.name] = port.bytes_received;
  }

  // "KIND NAME" for each link that has been used since the constructor.
  std::string used_links() const {
    const auto connections = tcp_connections();
    if (!connections_ || !connections) return "unknown -\n";
    std::map<std::string, int64_t> received;
    for (const auto& [inode, now] : *connections) {
      const int64_t before =
          connections_->contains(inode) ? connections_->at(inode).bytes_received : 0;
      received["TCP " + now.interface] += now.bytes_received - before;
    }
    for (const RdmaPort& now : ports_.empty() ? std::vector<RdmaPort>() : active_rdma_ports()) {
      if (!ports_.contains(now.name)) continue;
      received[now.kind + " " + now.name] = now.bytes_received - ports_.at(now.name);
    }
    std::string lines;
    for (const auto& [link, bytes] : received) {
      if (bytes >= kLeastBytes) lines += link + "\n";
    }
    return lines;
  }

 private:
  std::optional<std::map<uint64_t, TcpConnection>> connections_;
  std::map<std::string, int64_t> ports_;
};

// Runs `exchange`. Returns, on rank 0, the links on which any rank received its data.
Links links_used_by(World& world, const std::function<void()>& exchange) {
  const TrafficMeter meter(/*reads_ports=*/world.local_rank() == 0);
  world.barrier();  // so that nothing arrives before a rank has read its counts
  exchange();
  world.barrier();  // or after the rank that reads the host's has read them again
  std::istringstream lines(fmt::to_string(fmt::join(world.gather(meter.used_links()), "")));
  Links links;
  for (std::string kind, name; lines >> kind >> name;) links[kind].insert(name);
  // A socket's count is this process's own, while a port's also holds other jobs' traffic.
  if (links.contains("TCP")) return {{"TCP", links.at("TCP")}};
  return links;
}

std::string describe_links(const Links& links) {
  constexpr size_t kMostNames = 3;
  if (links.empty()) return "neither TCP nor a port that counts its traffic";
  if (links.contains("unknown")) return "unknown, since this kernel does not count TCP's bytes";
  std::vector<std::string> parts;
  for (const auto& [kind, names] : links) {
    const auto shown = std::next(names.begin(), std::min(names.size(), kMostNames));
    const size_t more = std::distance(shown, names.end());
    parts.push_back(fmt::format("{} on {}{}", kind, fmt::join(names.begin(), shown, ", "),
                                more > 0 ? fmt::format(" and {} more", more) : ""));
  }
  return fmt::to_string(fmt::join(parts, "; "));
}

// This host's fastest port, on rank 0, if every host has a port.
std::optional<RdmaPort> fastest_port(World& world) {
  const bool reads_ports = world.local_rank() == 0;
  const std::vector<RdmaPort> ports = reads_ports ? active_rdma_ports() : std::vector<RdmaPort>();
  if (world.max(reads_ports && ports.empty()) > 0 || !world.is_first()) return std::nullopt;
  return *std::ranges::max_element(ports, {}, &RdmaPort::gigabits);
}

// At equal rates RDMA is still the faster, as beside IP over the same InfiniBand port.
bool is_faster(const RdmaPort& port, const Links& links) {
  return links.contains("TCP") &&
         std::ranges::any_of(links.at("TCP"), [&](const std::string& interface) {
           return port.gigabits >= gigabits_of(interface);
         });
}

void warn_of_unused(const RdmaPort& port, bool by_nccl) {
  std::error_code unreadable;
  const char* cure =
      port.needs_libfabric()
          ? "Put the site's libfabric on LD_LIBRARY_PATH, and for NCCL its aws-ofi-nccl plugin too"
      : !std::filesystem::exists("/dev/infiniband", unreadable)
          ? "There is no /dev/infiniband: give the container that folder, or load ib_uverbs"
      : by_nccl
          ? "Look at NCCL_IB_DISABLE, NCCL_IB_HCA and NCCL_NET. NCCL_DEBUG=INFO gives the reason"
          : "Look at OMPI_MCA_pml, UCX_TLS and UCX_NET_DEVICES, and at the limit of ulimit -l";
  log::warn(
      "a faster network is unused: {} on {}, at {:g} Gbit/s.\n  {} sends the gradients by TCP.\n  "
      "{}",
      port.kind, port.name, port.gigabits, by_nccl ? "NCCL" : "MPI", cure);
}

// Names the libraries, as loaded by this rank, through which Slingshot and EFA are reached.
std::string describe_fabric_libraries(bool by_nccl) {
  const auto file = [](std::string_view name) {
    return loaded_library(name).value_or("none").string();
  };
  return "libfabric: " + file("libfabric.so") +
         (by_nccl ? "\nNCCL's network plugin: " + file("libnccl-net") : "");
}

}  // namespace

std::optional<std::string> check_network(World& world, Communicator& communicator, Backend backend,
                                         at::Device device) {
  const bool by_nccl = uses_nccl(world, backend, device);
  const bool spans_hosts = world.local_size() < world.size();
  // With NCCL_HOSTID, NCCL takes the ranks of one host for several, and uses the network.
  if (!spans_hosts && !(by_nccl && world.max(std::getenv("NCCL_HOSTID") != nullptr) > 0)) {
    return std::nullopt;
  }

  std::vector<std::string> lines;
  Links links;  // in the end, those that the gradients take
  if (spans_hosts) {
    std::vector<double> sample(kSampleBytes / sizeof(double));
    links = links_used_by(world, [&] { world.sum(sample); });
    lines.push_back("MPI's network: " + describe_links(links));
  }
  if (by_nccl) {
    at::Tensor sample =
        at::zeros({kSampleBytes / sizeof(float)}, at::dtype(at::kFloat).device(device));
    links = links_used_by(world, [&] {
      communicator.all_reduce(sample);
      gpu::finish_queued_work();
    });
    lines.push_back("NCCL's network: " + describe_links(links));
  }
  lines.push_back(describe_fabric_libraries(by_nccl));
  if (const auto port = fastest_port(world); port && is_faster(*port, links)) {
    warn_of_unused(*port, by_nccl);
  }
  if (!world.is_first()) return std::nullopt;
  return fmt::to_string(fmt::join(lines, "\n"));
}

}  // namespace attend
