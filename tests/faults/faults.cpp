// Preloaded into attend by the system tests, to bring about faults that it has no switch
// for. ATTEND_FAULT is "KIND RANK FIRST LAST": it strikes that rank (-1 is all) in those steps,
// counted from 1 in this process. Start-up counts as step 1.
//
//   memory      allocations of 150 KB or more fail       nan     the gradients sent hold a NaN
//   hang        the computing thread sleeps for ever     drift   the sums received are a little off
//   slow-disk   syncing a shard takes ATTEND_FAULT_SECONDS

#include <dlfcn.h>
#include <mpi.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <string>
#include <thread>

namespace {

std::atomic<int> step = 1;
std::atomic<bool> model_is_ready = false;

bool strikes(std::string_view kind) {
  static const struct Fault {
    std::string kind;
    int rank = 0, first = 0, last = 0;
    bool is_ours = false;

    Fault() {
      const char* text = std::getenv("ATTEND_FAULT");
      const char* own_rank = std::getenv("PMIX_RANK");
      if (text == nullptr || own_rank == nullptr) return;
      std::istringstream(text) >> kind >> rank >> first >> last;
      is_ours = rank == -1 || std::to_string(rank) == own_rank;
    }
  } fault;
  return fault.is_ours && fault.kind == kind && step >= fault.first && step <= fault.last;
}

float* being_reduced = nullptr;
const MPI_Request* its_request = nullptr;

}  // namespace

extern "C" {

// NOLINTBEGIN(readability-identifier-naming): the names are MPI's

// Each step ends in an all-reduce of its two loss sums.
int MPI_Iallreduce(const void* send, void* receive, int count, MPI_Datatype type, MPI_Op op,
                   MPI_Comm comm, MPI_Request* request) {
  if (type == MPI_DOUBLE && count == 2) ++step;
  return PMPI_Iallreduce(send, receive, count, type, op, comm, request);
}

// The gradients' all-reduce begins with this, and ends with the next.
int MPI_Ialltoallv(const void* send, const int* sizes, const int* begins, MPI_Datatype type,
                   void* receive, const int* received_sizes, const int* received_begins,
                   MPI_Datatype received_type, MPI_Comm comm, MPI_Request* request) {
  if (type == MPI_FLOAT && strikes("nan")) *static_cast<float*>(const_cast<void*>(send)) = NAN;
  return PMPI_Ialltoallv(send, sizes, begins, type, receive, received_sizes, received_begins,
                         received_type, comm, request);
}

int MPI_Iallgatherv(const void* send, int count, MPI_Datatype type, void* receive, const int* sizes,
                    const int* begins, MPI_Datatype received_type, MPI_Comm comm,
                    MPI_Request* request) {
  if (received_type == MPI_FLOAT) {
    being_reduced = static_cast<float*>(receive);
    its_request = request;
  }
  return PMPI_Iallgatherv(send, count, type, receive, sizes, begins, received_type, comm, request);
}

int MPI_Test(MPI_Request* request, int* done, MPI_Status* status) {
  const int result = PMPI_Test(request, done, status);
  if (*done != 0 && request == its_request) {
    if (strikes("drift")) *being_reduced += 1;
    its_request = nullptr;
  }
  return result;
}

// NOLINTEND(readability-identifier-naming)

// LibTorch allocates its tensors with this.
int posix_memalign(void** memory, size_t alignment, size_t bytes) noexcept {
  static auto* const real =
      reinterpret_cast<decltype(&posix_memalign)>(dlsym(RTLD_NEXT, "posix_memalign"));
  if (alignment != 64 || gettid() != getpid()) return real(memory, alignment, bytes);
  while (strikes("hang")) sleep(1);
  return bytes >= 150'000 && (model_is_ready || step > 1) && strikes("memory")
             ? ENOMEM
             : real(memory, alignment, bytes);
}

int fsync(int descriptor) {
  static auto* const real = reinterpret_cast<decltype(&fsync)>(dlsym(RTLD_NEXT, "fsync"));
  std::error_code ignored;
  const std::string name =
      std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor), ignored)
          .filename();
  if (name.starts_with(".metrics")) model_is_ready = true;  // rank 0 is about to probe
  if (name.starts_with("shard-") && strikes("slow-disk")) {
    std::this_thread::sleep_for(
        std::chrono::duration<double>(std::strtod(std::getenv("ATTEND_FAULT_SECONDS"), nullptr)));
  }
  return real(descriptor);
}

}  // extern "C"
