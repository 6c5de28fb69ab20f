#include "comm/world.h"

#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <numeric>

#include "comm/mpi_defaults.h"
#include "comm/mpi_group.h"
#include "comm/watchdog.h"
#include "core/base/activity.h"
#include "core/base/log.h"

namespace attend {
namespace {

void agree(const MpiGroup& group, const std::function<int(MPI_Request*)>& start) {
  const activity::Waiting waiting;
  group.complete("a joint decision", start);
}

void all_reduce(const MpiGroup& group, void* values, size_t count, MPI_Datatype type, MPI_Op op) {
  agree(group, [&](MPI_Request* request) {
    return MPI_Iallreduce(MPI_IN_PLACE, values, static_cast<int>(count), type, op, group.comm(),
                          request);
  });
}

// For where no watchdog can run: ends the process after `seconds`. 0 lifts the deadline.
void set_last_deadline(double seconds) {
  std::signal(SIGALRM, [](int /*signal*/) {
    constexpr std::string_view kMessage = "error: gave up waiting for MPI to start or to end\n";
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, kMessage.data(), kMessage.size());
    _exit(kFailed);
  });
  alarm(static_cast<unsigned>(seconds));
}

// On the group's first rank, or on all of them.
std::vector<std::string> gather_texts(const MpiGroup& group, const std::string& text, bool on_all) {
  const int length = static_cast<int>(text.size());
  std::vector<int> lengths(on_all || group.rank() == 0 ? group.size() : 0);
  agree(group, [&](MPI_Request* request) {
    return on_all ? MPI_Iallgather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, group.comm(),
                                   request)
                  : MPI_Igather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, 0, group.comm(),
                                request);
  });
  std::vector<int> starts(lengths.size() + 1);
  std::partial_sum(lengths.begin(), lengths.end(), starts.begin() + 1);
  std::string joined(starts.back(), '\0');
  agree(group, [&](MPI_Request* request) {
    return on_all ? MPI_Iallgatherv(text.data(), length, MPI_CHAR, joined.data(), lengths.data(),
                                    starts.data(), MPI_CHAR, group.comm(), request)
                  : MPI_Igatherv(text.data(), length, MPI_CHAR, joined.data(), lengths.data(),
                                 starts.data(), MPI_CHAR, 0, group.comm(), request);
  });
  std::vector<std::string> texts(lengths.size());
  for (size_t i = 0; i < texts.size(); ++i) texts[i] = joined.substr(starts[i], lengths[i]);
  return texts;
}

}  // namespace

World::World() {
  set_last_deadline(timeout_seconds_);
  choose_mpi_defaults();
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
  if (provided < MPI_THREAD_SERIALIZED) {
    throw Error("this MPI library cannot be called from two threads: use one built with threads");
  }
  MPI_Comm host = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  all_ = std::make_unique<MpiGroup>(MPI_COMM_WORLD);
  host_ = std::make_unique<MpiGroup>(host);
  hosts_ = gather(host_name());
  const std::string first_host = broadcast(host_name());
  if (!is_first()) hosts_ = {first_host};
  watchdog_ = std::make_unique<Watchdog>(all_->duplicate(), hosts_, timeout_seconds_,
                                         [this](const std::string& fault) { report(fault); });
  set_last_deadline(0);
}

World::~World() {
  try {
    barrier();  // a rank that left early would look dead
  } catch (const std::exception& error) {
    fail_alone(error);
  }
  set_last_deadline(timeout_seconds_ + 5);
  watchdog_.reset();
  MPI_Finalize();
  set_last_deadline(0);
}

int World::rank() const {
  return all_->rank();
}

int World::size() const {
  return all_->size();
}

int World::local_rank() const {
  return host_->rank();
}

int World::local_size() const {
  return host_->size();
}

void World::sum(std::span<double> values) {
  all_reduce(*all_, values.data(), values.size(), MPI_DOUBLE, MPI_SUM);
}

void World::bitwise_or(std::span<uint64_t> words) {
  all_reduce(*all_, words.data(), words.size(), MPI_UINT64_T, MPI_BOR);
}

int64_t World::min(int64_t value) {
  all_reduce(*all_, &value, 1, MPI_INT64_T, MPI_MIN);
  return value;
}

int64_t World::max(int64_t value) {
  all_reduce(*all_, &value, 1, MPI_INT64_T, MPI_MAX);
  return value;
}

void World::barrier() {
  agree(*all_, [&](MPI_Request* request) { return MPI_Ibarrier(all_->comm(), request); });
}

void World::broadcast_bytes(void* data, size_t bytes, int from) {
  agree(*all_, [&](MPI_Request* request) {
    return MPI_Ibcast(data, static_cast<int>(bytes), MPI_BYTE, from, all_->comm(), request);
  });
}

std::string World::broadcast(std::string text, int from) {
  text.resize(broadcast(text.size(), from));
  broadcast_bytes(text.data(), text.size(), from);
  return text;
}

std::vector<std::string> World::gather(const std::string& text) {
  return gather_texts(*all_, text, /*on_all=*/false);
}

std::vector<std::string> World::exchange_on_host(const std::string& text) {
  return gather_texts(*host_, text, /*on_all=*/true);
}

void World::together(const std::function<void()>& work) {
  std::string failure;  // the exit status in one byte, then the message
  try {
    work();
  } catch (const std::exception& error) {
    failure = static_cast<char>(exit_status_of(error)) + message_of(error);
  }
  const auto first_failed = static_cast<int>(min(failure.empty() ? size() : rank()));
  if (first_failed == size()) return;
  failure = broadcast(failure, first_failed);
  const std::string where = first_failed == 0 ? "" : fmt::format("rank {}: ", first_failed);
  throw JointError(static_cast<ExitStatus>(failure.front()), where + failure.substr(1));
}

void World::on_first_rank(const std::function<void()>& work) {
  together([&] {
    if (is_first()) work();
  });
}

void World::report(const std::string& message) {
  constexpr unsigned kSecondsToTellOfIt = 4;  // the disk may be what hangs
  std::signal(SIGALRM, [](int /*signal*/) { _exit(kFailed); });
  alarm(kSecondsToTellOfIt);
  log::error("{}", message);
  const std::scoped_lock lock(note_mutex_);
  if (note_) note_(message);
}

void World::report_alone(const std::exception& error) {
  const std::string who = size() > 1 ? fmt::format("rank {} on {}, ", rank(), host_name()) : "";
  report(fmt::format("{}{}: {}", who, activity::now().describe(), message_of(error)));
}

void World::fail_alone(const std::exception& error) {
  report_alone(error);
  abort(exit_status_of(error));
}

void World::before_abort(std::function<void(const std::string&)> note) {
  const std::scoped_lock lock(note_mutex_);
  note_ = std::move(note);
}

// mpirun and srun end a job when one of its ranks leaves without MPI_Finalize. MPI_Abort would
// need the mutex, which a thread that is stuck in MPI may hold.
void World::abort(ExitStatus status) {
  std::_Exit(status);
}

}  // namespace attend
