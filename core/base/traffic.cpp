#include "core/base/traffic.h"

#include <ifaddrs.h>
#include <linux/tcp.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "core/base/files.h"

namespace attend {
namespace {

// The first word or number in a file of sysfs, or an empty one.
template <class Value>
Value attribute(const fs::path& file) {
  Value value{};
  std::ifstream(file) >> value;
  return value;
}

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code unreadable;
  for (fs::directory_iterator entry(folder, unreadable); entry != fs::directory_iterator();
       entry.increment(unreadable)) {
    entries.push_back(entry->path());
  }
  std::ranges::sort(entries);
  return entries;
}

bool is_efa(const fs::path& device) {
  std::error_code unreadable;
  return fs::read_symlink(device / "device/driver", unreadable).filename() == "efa";
}

// A Slingshot adapter also serves as an Ethernet interface, such as hsn0, which knows the link.
std::vector<RdmaPort> slingshot_ports() {
  std::vector<RdmaPort> ports;
  for (const fs::path& device : entries_of("/sys/class/cxi")) {
    const std::vector<fs::path> interfaces = entries_of(device / "device/net");
    ports.push_back({.name = device.filename(),
                     .kind = "Slingshot",
                     .gigabits = interfaces.empty() ? 0 : gigabits_of(interfaces[0].filename()),
                     .bytes_received =  // the file holds COUNT@TIME
                     attribute<int64_t>(device / "device/telemetry/hni_sts_rx_ok_octets")});
  }
  return ports;
}

std::string kind_of_port(const fs::path& port) {
  constexpr int kChannelAdapter = 1;  // the other node types are iWARP's and the like
  if (is_efa(port / "../..")) return "EFA";
  if (attribute<int>(port / "../../node_type") != kChannelAdapter) return "RDMA";
  return attribute<std::string>(port / "link_layer") == "Ethernet" ? "RoCE" : "InfiniBand";
}

// As text, or empty if it is no IP address.
std::string numeric_address(const sockaddr* address) {
  std::array<char, NI_MAXHOST> text{};
  if (address == nullptr || (address->sa_family != AF_INET && address->sa_family != AF_INET6)) {
    return "";
  }
  const socklen_t size = address->sa_family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
  getnameinfo(address, size, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
  return text.data();
}

std::map<std::string, std::string> interfaces_by_address() {
  std::map<std::string, std::string> names;
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) return names;
  for (const ifaddrs* interface = first; interface != nullptr; interface = interface->ifa_next) {
    names[numeric_address(interface->ifa_addr)] = interface->ifa_name;
  }
  freeifaddrs(first);
  names.erase("");
  return names;
}

}  // namespace

std::vector<RdmaPort> active_rdma_ports() {
  constexpr int kActive = 4;
  constexpr int kBytesAWord = 4;  // the unit of InfiniBand's data counters
  std::vector<RdmaPort> ports = slingshot_ports();
  for (const fs::path& device : entries_of("/sys/class/infiniband")) {
    // Soft-RoCE and Soft-iWARP run on top of a parent interface, and are no faster than it.
    if (!attribute<std::string>(device / "parent").empty()) continue;
    for (const fs::path& port : entries_of(device / "ports")) {
      if (attribute<int>(port / "state") != kActive) continue;
      ports.push_back(
          {.name = device.filename().string() + ":" + port.filename().string(),
           .kind = kind_of_port(port),
           .gigabits = attribute<double>(port / "rate"),
           .bytes_received =
               is_efa(device) ? attribute<int64_t>(port / "hw_counters/rx_bytes")
                              : kBytesAWord * attribute<int64_t>(port / "counters/port_rcv_data")});
    }
  }
  return ports;
}

bool has_slingshot_or_efa() {
  return !entries_of("/sys/class/cxi").empty() ||
         std::ranges::any_of(entries_of("/sys/class/infiniband"), is_efa);
}

std::optional<std::map<uint64_t, TcpConnection>> tcp_connections() {
  const std::map<std::string, std::string> interfaces = interfaces_by_address();
  const std::vector<fs::path> descriptors = entries_of("/proc/self/fd");
  std::map<uint64_t, TcpConnection> connections;
  bool has_counts = false;
  for (const fs::path& entry : descriptors) {
    const int descriptor = std::stoi(entry.filename());
    sockaddr_storage storage{};
    auto* const end = reinterpret_cast<sockaddr*>(&storage);
    socklen_t peer_size = sizeof(storage);
    socklen_t own_size = sizeof(storage);
    tcp_info info{};
    socklen_t info_size = sizeof(info);
    struct stat status{};
    if (getsockopt(descriptor, IPPROTO_TCP, TCP_INFO, &info, &info_size) != 0 ||
        getpeername(descriptor, end, &peer_size) != 0 ||
        getsockname(descriptor, end, &own_size) != 0 || fstat(descriptor, &status) != 0) {
      continue;
    }
    const std::string address = numeric_address(end);
    connections[status.st_ino] = {interfaces.contains(address) ? interfaces.at(address) : address,
                                  static_cast<int64_t>(info.tcpi_bytes_received)};
    has_counts = has_counts || info.tcpi_bytes_received > 0 || info.tcpi_bytes_acked > 0;
  }
  if (descriptors.empty() || (!connections.empty() && !has_counts)) return std::nullopt;
  return connections;
}

double gigabits_of(const std::string& interface) {
  return std::max(0.0, attribute<double>(fs::path("/sys/class/net") / interface / "speed") / 1e3);
}

}  // namespace attend
