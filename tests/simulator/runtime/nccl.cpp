// NCCL's blocking communicator, as unhelpful as its documentation allows. The first collective of
// each kind waits for all ranks and takes device memory. The work completes late. After an error it
// never does, and aborting blocks for ever. All ranks must start the same collectives in one order.

#include <nccl.h>
#include <unistd.h>

#include <atomic>
#include <cstring>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <thread>
#include <utility>

#include "tests/simulator/runtime/elements.h"
#include "tests/simulator/runtime/graphs.h"
#include "tests/simulator/runtime/memory.h"
#include "tests/simulator/runtime/star.h"

using namespace simulator;

struct ncclComm {  // NOLINT(readability-identifier-naming): NCCL's name
  int rank;
  int size;
  Star for_calls;
  Star for_streams;
  std::map<std::string, void*> buffers;  // by kind of collective
  std::atomic<int> unfinished = 0;
  std::atomic<ncclResult_t> error = ncclSuccess;
};

namespace {

constexpr size_t kAddressAt = 32;  // in an id, after some zeros, which must not end it
constexpr int64_t kBufferBytes = 64 << 20;
thread_local const char* last_message = "";

[[noreturn]] void hang() {
  while (true) std::this_thread::sleep_for(std::chrono::seconds(1));
}

struct Collective {
  std::string kind;
  cudaDataType type;
  const void* send;
  void* receive;
  size_t count;  // as NCCL's calls take it: of one rank's part, where there are parts
  int root = 0;

  size_t sent(const ncclComm& comm) const {
    return kind == "ReduceScatter" ? count * comm.size : count;
  }
  size_t received(const ncclComm& comm) const {
    return kind == "AllGather" ? count * comm.size : count;
  }

  std::string describe() const {
    return std::format("{} of {} elements of type {}, root {}", kind, count, static_cast<int>(type),
                       root);
  }
};

cudaDataType type_of(ncclDataType_t type) {
  if (type == ncclFloat16) return CUDA_R_16F;
  require(type == ncclBfloat16 || type == ncclFloat32 || type == ncclFloat64,
          "NCCL's type {} is not simulated", static_cast<int>(type));
  return type == ncclBfloat16 ? CUDA_R_16BF : type == ncclFloat32 ? CUDA_R_32F : CUDA_R_64F;
}

void combine(const Collective& op, int own_rank, const std::vector<std::string>& parts) {
  with_element(op.type, [&]<class T>(T /*zero*/) {
    auto* const result = static_cast<T*>(op.receive);
    const size_t first = op.kind == "ReduceScatter" ? own_rank * op.count : 0;
    const auto part = [&](size_t rank) {
      return reinterpret_cast<const T*>(parts[rank].data()) + first;
    };
    std::copy_n(part(op.kind == "Broadcast" ? op.root : 0), op.count, result);
    for (size_t rank = 1; rank < parts.size() && op.kind != "Broadcast"; ++rank) {
      if (op.kind == "AllGather") {
        std::copy_n(part(rank), op.count, result + rank * op.count);
        continue;
      }
      for (size_t i = 0; i < op.count; ++i) result[i] = T(result[i] + part(rank)[i]);
    }
  });
}

// The smaller buffer must lie apart from the larger, or be this rank's own part of it.
void check_overlap(const ncclComm& comm, const Collective& op) {
  const int64_t element = size_of(op.type);
  const int64_t ahead = static_cast<const char*>(op.receive) - static_cast<const char*>(op.send);
  const int64_t own_part = comm.rank * op.count * element;
  const int64_t in_place = op.kind == "ReduceScatter" ? own_part
                           : op.kind == "AllGather"   ? -own_part
                                                      : 0;
  require(ahead == in_place || std::cmp_greater_equal(ahead, op.sent(comm) * element) ||
              std::cmp_greater_equal(-ahead, op.received(comm) * element),
          "the buffers of an {} overlap, and it is not in place", op.kind);
}

void run_collective(ncclComm& comm, const Collective& op) {
  const auto exchange = [&](const std::string& message) {
    auto all = option("FAULT") == "network" ? std::nullopt : comm.for_streams.exchange(message);
    if (all) return *std::move(all);
    comm.error = ncclRemoteError;
    hang();
  };
  for (const std::string& other : exchange(op.describe())) {
    require(other == op.describe(), "an {} met an {}", op.describe(), other);
  }
  if (machine().computes) {
    const auto parts =
        exchange({static_cast<const char*>(op.send), op.sent(comm) * size_of(op.type)});
    if (op.kind != "Reduce" || op.root == comm.rank) combine(op, comm.rank, parts);
  }
  --comm.unfinished;
}

// Inside a group, calls only take note. Nothing is queued before it ends.
thread_local std::optional<std::vector<std::function<ncclResult_t()>>> open_group;

ncclResult_t start(ncclComm_t comm, cudaStream_t stream, const Collective& op) {
  if (open_group) {
    open_group->emplace_back([=] { return start(comm, stream, op); });
    return ncclSuccess;
  }
  const bool connects = !comm->buffers.contains(op.kind);
  if (connects && !comm->for_calls.exchange("")) return ncclRemoteError;
  const Lock lock = lock_state();
  require(!is_recording(), "a collective was started during a capture, which not all ranks replay");
  if (connects) comm->buffers[op.kind] = allocate_on_device(kBufferBytes);
  if (comm->buffers[op.kind] == nullptr) {
    last_message = "Cuda failure 2 'out of memory'";
    return ncclUnhandledCudaError;
  }
  require(op.root >= 0 && op.root < comm->size, "a collective's root is no rank");
  const int64_t element = size_of(op.type);
  require_on_device(op.send, op.sent(*comm) * element, "a collective");
  require_on_device(op.receive, op.received(*comm) * element, "a collective");
  check_overlap(*comm, op);
  const int64_t bytes = std::max(op.sent(*comm), op.received(*comm)) * element;
  count(Count::kCollectiveBytes, bytes);
  ++comm->unfinished;
  submit(stream, {.kind = Count::kCollectives,
                  .name = op.kind,
                  .seconds = 4 * kLaunchSeconds + bytes / machine().link_bytes,
                  .run = [comm, op] { run_collective(*comm, op); }});
  return ncclSuccess;
}

}  // namespace

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  *id = {};
  Star::new_address().copy(id->internal + kAddressAt, sizeof(id->internal) - kAddressAt - 1);
  return ncclSuccess;
}

ncclResult_t ncclCommInitRank(ncclComm_t* comm, int nranks, ncclUniqueId id, int rank) {
  const std::string address = id.internal + kAddressAt;
  require(!address.empty(), "a rank has no id of its communicator");
  *comm = new ncclComm{rank, nranks, {address, rank, nranks}, {address + "-streams", rank, nranks}};
  std::string host(256, '\0');
  gethostname(host.data(), host.size());
  if (const char* given = std::getenv("NCCL_HOSTID")) host = given;
  const auto cards = (*comm)->for_calls.exchange(host + uuid_of(current_device()));
  if (!cards) return ncclRemoteError;
  if (std::ssize(std::set(cards->begin(), cards->end())) == nranks) return ncclSuccess;
  last_message = "Duplicate GPU detected";
  return ncclInvalidUsage;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t* error) {
  *error = comm->error;
  return ncclSuccess;
}

ncclResult_t ncclCommDestroy(ncclComm_t comm) {
  while (comm->unfinished > 0) std::this_thread::yield();
  const Lock lock = lock_state();
  for (const auto& [kind, buffer] : comm->buffers) {
    if (buffer != nullptr) free_on_device(buffer);
  }
  delete comm;
  return ncclSuccess;
}

ncclResult_t ncclCommAbort(ncclComm_t /*comm*/) {
  hang();
}

const char* ncclGetLastError(ncclComm_t /*comm*/) {
  return last_message;
}

ncclResult_t ncclGroupStart() {
  require(!open_group, "nested groups are not simulated");
  open_group.emplace();
  return ncclSuccess;
}

ncclResult_t ncclGroupEnd() {
  if (!open_group) return ncclInvalidUsage;
  const auto calls = *std::exchange(open_group, {});
  for (const auto& call : calls) {
    if (const ncclResult_t result = call(); result != ncclSuccess) return result;
  }
  return ncclSuccess;
}

ncclResult_t ncclAllReduce(const void* send, void* receive, size_t count, ncclDataType_t type,
                           ncclRedOp_t op, ncclComm_t comm, cudaStream_t stream) {
  require(op == ncclSum, "only sums are simulated");
  return start(comm, stream, {"AllReduce", type_of(type), send, receive, count});
}

ncclResult_t ncclReduce(const void* send, void* receive, size_t count, ncclDataType_t type,
                        ncclRedOp_t op, int root, ncclComm_t comm, cudaStream_t stream) {
  require(op == ncclSum, "only sums are simulated");
  return start(comm, stream, {"Reduce", type_of(type), send, receive, count, root});
}

ncclResult_t ncclBroadcast(const void* send, void* receive, size_t count, ncclDataType_t type,
                           int root, ncclComm_t comm, cudaStream_t stream) {
  return start(comm, stream, {"Broadcast", type_of(type), send, receive, count, root});
}

ncclResult_t ncclReduceScatter(const void* send, void* receive, size_t count, ncclDataType_t type,
                               ncclRedOp_t op, ncclComm_t comm, cudaStream_t stream) {
  require(op == ncclSum, "only sums are simulated");
  return start(comm, stream, {"ReduceScatter", type_of(type), send, receive, count});
}

ncclResult_t ncclAllGather(const void* send, void* receive, size_t count, ncclDataType_t type,
                           ncclComm_t comm, cudaStream_t stream) {
  return start(comm, stream, {"AllGather", type_of(type), send, receive, count});
}
