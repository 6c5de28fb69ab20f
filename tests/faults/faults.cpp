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

thread_local float* arriving_sums = nullptr;

}  // namespace

extern "C" {

// NOLINTBEGIN(readability-identifier-naming): the names are MPI's

// Each step ends in an all-reduce of its two loss sums, on the communicator's thread. What the
// main thread sums, as in the checks at start-up, is no step.
int MPI_Iallreduce(const void* send, void* receive, int count, MPI_Datatype type, MPI_Op op,
                   MPI_Comm comm, MPI_Request* request) {
  if (type == MPI_DOUBLE && count == 2 && gettid() != getpid()) ++step;
  return PMPI_Iallreduce(send, receive, count, type, op, comm, request);
}

// The gradients' all-reduce sends terms with tag 0, and then sums with tag 1.
int MPI_Isend(const void* buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request* request) {
  if (type == MPI_FLOAT && tag == 0 && strikes("nan")) {
    *static_cast<float*>(const_cast<void*>(buffer)) = NAN;
  }
  return PMPI_Isend(buffer, count, type, to, tag, comm, request);
}

int MPI_Irecv(void* buffer, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
              MPI_Request* request) {
  if (type == MPI_FLOAT && tag == 1) arriving_sums = static_cast<float*>(buffer);
  return PMPI_Irecv(buffer, count, type, from, tag, comm, request);
}

int MPI_Testall(int count, MPI_Request* requests, int* done, MPI_Status* statuses) {
  const int result = PMPI_Testall(count, requests, done, statuses);
  if (*done != 0 && arriving_sums != nullptr) {
    if (strikes("drift")) *arriving_sums += 1;
    arriving_sums = nullptr;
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
