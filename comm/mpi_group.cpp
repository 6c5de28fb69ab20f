#include "comm/mpi_group.h"

#include <array>
#include <thread>
#include <vector>

#include "core/base/errors.h"
#include "core/base/progress.h"

namespace attend {
namespace {

void call(std::string_view what, const std::function<int()>& function) {
  const std::scoped_lock lock(MpiGroup::mutex());
  const int result = function();
  if (result == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> reason{};
  int length = 0;
  MPI_Error_string(result, reason.data(), &length);
  throw Error("MPI failed in {}: {}", what, reason.data());
}

}  // namespace

std::timed_mutex& MpiGroup::mutex() {
  static std::timed_mutex mutex;
  return mutex;
}

MpiGroup::MpiGroup(MPI_Comm comm) : comm_(comm) {
  const std::scoped_lock lock(mutex());
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  MPI_Comm_rank(comm, &rank_);
  MPI_Comm_size(comm, &size_);
}

MpiGroup MpiGroup::duplicate() const {
  MPI_Comm copy = MPI_COMM_NULL;
  complete("start-up", [&](MPI_Request* request) { return MPI_Comm_idup(comm_, &copy, request); });
  return MpiGroup(copy);
}

void MpiGroup::complete_all(std::string_view what, std::span<const Start> starts,
                            const std::atomic<bool>& urgent) const {
  // Ranks may outnumber the cores, so even an urgent wait stops spinning once it is a long one.
  constexpr double kSecondsOfSpinning = 0.02;
  constexpr std::chrono::microseconds kNap(200);
  std::vector<MPI_Request> requests(starts.size(), MPI_REQUEST_NULL);
  for (size_t i = 0; i < starts.size(); ++i) call(what, [&] { return starts[i](&requests[i]); });
  const auto count = static_cast<int>(requests.size());
  const Stopwatch waited;
  for (int done = 0;;) {
    call(what, [&] { return MPI_Testall(count, requests.data(), &done, MPI_STATUSES_IGNORE); });
    if (done != 0) return;
    if (urgent && waited.seconds() < kSecondsOfSpinning) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(kNap);
    }
  }
}

}  // namespace attend
