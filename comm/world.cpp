#include "comm/world.h"

#include <cstdlib>
#include <numeric>

#include "comm/mpi_group.h"

namespace attend {
namespace {

constexpr std::string_view kAgreeing = "a joint decision";

// On the group's first rank, or on all of them.
std::vector<std::string> gather_texts(const MpiGroup& group, const std::string& text, bool on_all,
                                      double timeout) {
  const int length = static_cast<int>(text.size());
  std::vector<int> lengths(on_all || group.rank() == 0 ? group.size() : 0);
  group.complete(kAgreeing, timeout, [&](MPI_Request* request) {
    return on_all ? MPI_Iallgather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, group.comm(),
                                   request)
                  : MPI_Igather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, 0, group.comm(),
                                request);
  });
  std::vector<int> starts(lengths.size() + 1);
  std::partial_sum(lengths.begin(), lengths.end(), starts.begin() + 1);
  std::string joined(starts.back(), '\0');
  group.complete(kAgreeing, timeout, [&](MPI_Request* request) {
    return on_all ? MPI_Iallgatherv(text.data(), length, MPI_CHAR, joined.data(), lengths.data(),
                                    starts.data(), MPI_CHAR, group.comm(), request)
                  : MPI_Igatherv(text.data(), length, MPI_CHAR, joined.data(), lengths.data(),
                                 starts.data(), MPI_CHAR, 0, group.comm(), request);
  });
  std::vector<std::string> texts(lengths.size());
  for (size_t i = 0; i < texts.size(); ++i) texts[i] = joined.substr(starts[i], lengths[i]);
  return texts;
}

// Open MPI probes every network interface, slowly and with warnings, unless told not to.
void keep_off_the_network_on_one_host() {
  const char* ranks = std::getenv("OMPI_COMM_WORLD_SIZE");
  const char* ranks_here = std::getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
  const bool alone =
      ranks == nullptr && std::getenv("PMIX_RANK") == nullptr && std::getenv("PMI_RANK") == nullptr;
  if (alone ||
      (ranks != nullptr && ranks_here != nullptr && std::string_view(ranks) == ranks_here)) {
    setenv("OMPI_MCA_pml", "ob1", /*replace=*/0);
    setenv("OMPI_MCA_btl", "self,sm", /*replace=*/0);
  }
}

}  // namespace

World::World() {
  keep_off_the_network_on_one_host();
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
  if (provided < MPI_THREAD_SERIALIZED) {
    throw Error("this MPI library cannot be called from two threads: use one built with threads");
  }
  MPI_Comm host = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  all_ = std::make_unique<MpiGroup>(MPI_COMM_WORLD);
  host_ = std::make_unique<MpiGroup>(host);
}

World::~World() {
  MPI_Finalize();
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
  all_->complete(kAgreeing, timeout_seconds_, [&](MPI_Request* request) {
    return MPI_Iallreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_DOUBLE,
                          MPI_SUM, all_->comm(), request);
  });
}

int64_t World::least(int64_t value) {
  all_->complete(kAgreeing, timeout_seconds_, [&](MPI_Request* request) {
    return MPI_Iallreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, MPI_MIN, all_->comm(), request);
  });
  return value;
}

std::string World::broadcast(std::string text, int from) {
  text.resize(least(rank() == from ? std::ssize(text) : INT64_MAX));
  all_->complete(kAgreeing, timeout_seconds_, [&](MPI_Request* request) {
    return MPI_Ibcast(text.data(), static_cast<int>(text.size()), MPI_CHAR, from, all_->comm(),
                      request);
  });
  return text;
}

std::vector<std::string> World::gather(const std::string& text) {
  return gather_texts(*all_, text, /*on_all=*/false, timeout_seconds_);
}

std::vector<std::string> World::exchange_on_host(const std::string& text) {
  return gather_texts(*host_, text, /*on_all=*/true, timeout_seconds_);
}

void World::together(const std::function<void()>& work) {
  std::string failure;  // the exit status in one byte, then the message
  try {
    work();
  } catch (const std::exception& error) {
    failure = static_cast<char>(exit_status_of(error)) + message_of(error);
  }
  const auto first_failed = static_cast<int>(least(failure.empty() ? size() : rank()));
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

// mpirun and srun end a job when one of its ranks leaves without MPI_Finalize. MPI_Abort would
// need the mutex, which a thread that is stuck in MPI may hold.
void World::abort(ExitStatus status) {
  std::_Exit(status);
}

}  // namespace attend
