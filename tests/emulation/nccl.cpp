// NCCL's non-blocking communicator, as unhelpful as its documentation allows: every call answers
// ncclInProgress and queues its work only after being polled, a call in between is an error, and
// the work completes late. Aborting blocks for ever.

#include <c10/util/BFloat16.h>
#include <nccl.h>

#include <atomic>
#include <cstring>
#include <thread>
#include <utility>
#include <vector>

#include "comm/mpi_group.h"

struct EmulatedComm {
  attend::MpiGroup group;
  std::function<void()> when_polled;
  int polls_left = 0;
  std::atomic<ncclResult_t> error = ncclSuccess;
};

namespace {

constexpr std::string_view kId = "an id that must reach every rank";
std::atomic<bool> network_is_broken = false;

[[noreturn]] void hang() {
  while (true) std::this_thread::sleep_for(std::chrono::seconds(1));
}

ncclResult_t defer(ncclComm_t comm, std::function<void()> action) {
  if (comm->when_polled) return ncclInvalidUsage;
  comm->when_polled = std::move(action);
  comm->polls_left = 3;
  return ncclInProgress;
}

// Gathers every rank's `count` values on all ranks, and gives them to `finish`, in stream order.
template <class Finish>
ncclResult_t collective(const void* send, size_t count, ncclDataType_t type, ncclComm_t comm,
                        cudaStream_t stream, Finish finish) {
  const auto typed = [=]<class T>(T /*zero*/) {
    if (network_is_broken) {
      comm->error = ncclRemoteError;
      hang();
    }
    std::vector<T> all(count * comm->group.size());
    const auto bytes = static_cast<int>(count * sizeof(T));
    comm->group.complete("emulated NCCL", [&](MPI_Request* request) {
      return MPI_Iallgather(send, bytes, MPI_BYTE, all.data(), bytes, MPI_BYTE, comm->group.comm(),
                            request);
    });
    finish(all);
  };
  return defer(comm, [=] {
    emulation::enqueue(stream, [=] {
      type == ncclBfloat16  ? typed(c10::BFloat16())
      : type == ncclFloat32 ? typed(0.0F)
                            : typed(0.0);
    });
  });
}

// Sums the elements [first, first + share) of each rank's `count`.
ncclResult_t reduce(const void* send, void* receive, size_t count, size_t first, size_t share,
                    ncclDataType_t type, ncclComm_t comm, cudaStream_t stream) {
  return collective(send, count, type, comm, stream, [=]<class T>(const std::vector<T>& all) {
    for (size_t i = 0; i < share; ++i) {
      T sum = 0;
      for (size_t at = first + i; at < all.size(); at += count) sum += all[at];
      static_cast<T*>(receive)[i] = sum;
    }
  });
}

}  // namespace

void emulation::break_the_network() {
  network_is_broken = true;
}

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  *id = {};
  kId.copy(id->internal + 64, kId.size());  // after some zeros, which must not end it
  return ncclSuccess;
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t* comm, int ranks, ncclUniqueId id, int rank,
                                    ncclConfig_t* config) {
  const attend::MpiGroup all(MPI_COMM_WORLD);
  if (config->blocking != 0 || id.internal + 64 != kId || ranks != all.size() ||
      rank != all.rank()) {
    return ncclInvalidArgument;
  }
  *comm = new EmulatedComm{all.duplicate()};
  return defer(*comm, [] {});
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t* state) {
  if (comm->when_polled && --comm->polls_left == 0) std::exchange(comm->when_polled, {})();
  *state = comm->when_polled ? ncclInProgress : comm->error.load();
  return ncclSuccess;
}

ncclResult_t ncclCommFinalize(ncclComm_t comm) {
  return defer(comm, [] {});
}

ncclResult_t ncclCommDestroy(ncclComm_t comm) {
  if (comm->when_polled) std::abort();
  delete comm;
  return ncclSuccess;
}

ncclResult_t ncclCommAbort(ncclComm_t /*comm*/) {
  hang();
}

ncclResult_t ncclGetVersion(int* code) {
  *code = 0;
  return ncclSuccess;
}

const char* ncclGetErrorString(ncclResult_t result) {
  return result == ncclRemoteError ? "remote process exited or there was a network error"
                                   : "invalid usage";
}

const char* ncclGetLastError(ncclComm_t /*comm*/) {
  return "";
}

ncclResult_t ncclAllReduce(const void* send, void* receive, size_t count, ncclDataType_t type,
                           ncclRedOp_t /*op*/, ncclComm_t comm, cudaStream_t stream) {
  return reduce(send, receive, count, 0, count, type, comm, stream);
}

ncclResult_t ncclReduceScatter(const void* send, void* receive, size_t share, ncclDataType_t type,
                               ncclRedOp_t /*op*/, ncclComm_t comm, cudaStream_t stream) {
  return reduce(send, receive, share * comm->group.size(), share * comm->group.rank(), share, type,
                comm, stream);
}

ncclResult_t ncclAllGather(const void* send, void* receive, size_t share, ncclDataType_t type,
                           ncclComm_t comm, cudaStream_t stream) {
  return collective(send, share, type, comm, stream, [=]<class T>(const std::vector<T>& all) {
    std::memcpy(receive, all.data(), all.size() * sizeof(T));
  });
}
