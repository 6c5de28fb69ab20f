#include <ATen/OpMathType.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <future>
#include <thread>

#include "comm/communicator.h"
#include "comm/mpi_group.h"
#include "core/base/activity.h"
#include "core/device/host_copy.h"

namespace attend {
namespace {

// The tags of the two halves of an all-reduce.
enum Half { kTerms, kSums };

constexpr std::string_view kWhat = "the exchange of tensors";

template <class T>
std::span<T> part_of(std::span<T> values, Range range) {
  return range.empty() ? std::span<T>() : values.subspan(range.begin, range.size());
}

// Adds the rows of terms[count, size] to sums[size], with one rounding to T.
template <class T>
void add_rows(const T* terms, int64_t count, int64_t size, T* sums) {
  constexpr int64_t kBlock = 1024;
  std::array<at::opmath_type<T>, kBlock> exact{};
  for (int64_t first = 0; first < size; first += kBlock) {
    const int64_t width = std::min(kBlock, size - first);
    std::copy_n(sums + first, width, exact.begin());
    for (int64_t row = 0; row < count; ++row) {
      for (int64_t i = 0; i < width; ++i) exact[i] += terms[row * size + first + i];
    }
    std::copy_n(exact.begin(), width, sums + first);
  }
}

// MPI's collectives advance only inside MPI calls, so a thread makes those while backward runs.
class MpiCommunicator : public Communicator {
 public:
  explicit MpiCommunicator(World& world) : group_(world.group().duplicate()) {}

  void enqueue(const Collective& collective, at::Tensor& buffer) override {
    if (group_.size() == 1) return;
    // Owned by this thread alone: freeing pinned memory queues work on the computing stream.
    auto on_host = std::make_unique<HostCopy>(buffer);
    std::packaged_task task([this, collective, copy = on_host.get()] {
      at::Tensor values = copy->get();
      exchange(collective, values);
    });
    started_.push_back({buffer, std::move(on_host), task.get_future()});
    const std::scoped_lock lock(mutex_);
    queue_.push_back(std::move(task));
    wake_.notify_one();
  }

  void finish_oldest() override {
    if (started_.empty()) return;
    const activity::Waiting waiting;
    auto& [buffer, on_host, done] = started_.front();
    urgent_ = true;
    done.get();
    urgent_ = false;
    buffer.copy_(on_host->get(), /*non_blocking=*/true);  // nothing to do on a CPU
    started_.pop_front();
  }

  void finish() override {
    while (!started_.empty()) finish_oldest();
  }

 private:
  struct Started {
    at::Tensor buffer;
    std::unique_ptr<HostCopy> on_host;
    std::future<void> done;
  };

  // Runs the queued collectives. Even when told to stop it empties the queue first, since the other
  // ranks are waiting for them.
  void serve(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (wake_.wait(lock, stop, [&] { return !queue_.empty(); })) {
      std::packaged_task task = std::move(queue_.front());
      queue_.pop_front();
      lock.unlock();
      task();
      lock.lock();
    }
  }

  void exchange(const Collective& collective, at::Tensor& buffer) {
    TORCH_CHECK(buffer.numel() <= INT32_MAX, "MPI counts elements in 32 bits");
    if (buffer.scalar_type() == at::kBFloat16) {
      exchange(collective, std::span(buffer.data_ptr<at::BFloat16>(), buffer.numel()),
               MPI_UINT16_T);
    } else if (buffer.scalar_type() == at::kHalf) {
      exchange(collective, std::span(buffer.data_ptr<at::Half>(), buffer.numel()), MPI_UINT16_T);
    } else if (buffer.scalar_type() == at::kFloat) {
      exchange(collective, std::span(buffer.data_ptr<float>(), buffer.numel()), MPI_FLOAT);
    } else {
      exchange(collective, std::span(buffer.data_ptr<double>(), buffer.numel()), MPI_DOUBLE);
    }
    activity::tick();
  }

  // Open MPI's non-blocking reductions in place go through rank 0 and back, which uses one
  // direction of a link at a time. So those of gradients are made of messages between ranks.
  template <class T>
  void exchange(const Collective& collective, std::span<T> values, MPI_Datatype type) {
    const auto count = static_cast<int>(values.size());
    if (collective.kind == Collective::kBroadcast) {
      return complete(MPI_Ibcast, values.data(), count, type, /*root=*/0);
    }
    std::vector<Range> shares = collective.shares;
    if (collective.kind == Collective::kAllReduce) {
      if (type == MPI_DOUBLE) {  // a few numbers, for which a tree is quickest
        return complete(MPI_Iallreduce, MPI_IN_PLACE, values.data(), count, type, MPI_SUM);
      }
      for (int rank = 0; rank < group_.size(); ++rank) {
        shares.push_back(share_of(count, rank, group_.size()));
      }
    }
    if (collective.kind != Collective::kAllGather) reduce_scatter(values, type, shares);
    if (collective.kind == Collective::kReduceScatter) return;
    const std::vector own(group_.size(), part_of(values, shares[group_.rank()]));
    std::vector<std::span<T>> theirs;
    theirs.reserve(shares.size());
    for (const Range share : shares) theirs.push_back(part_of(values, share));
    swap_with_all(kSums, type, own, theirs);
  }

  // In rounds, so that a rank that owns all of a bucket need not hold every other rank's at once.
  template <class T>
  void reduce_scatter(std::span<T> values, MPI_Datatype type, std::vector<Range> shares) {
    constexpr int64_t kReceivedAtOnce = 1 << 22;
    const int64_t others = group_.size() - 1;
    while (!std::ranges::all_of(shares, &Range::empty)) {
      std::vector<std::span<T>> sent;
      for (Range& left : shares) {
        const int64_t end = std::min(left.end, left.begin + kReceivedAtOnce / others);
        sent.push_back(part_of(values, {std::exchange(left.begin, end), end}));
      }
      const std::span<T> own = sent[group_.rank()];
      terms_.resize(std::max(terms_.size(), others * own.size_bytes()));
      T* const terms = reinterpret_cast<T*>(terms_.data());
      std::vector<std::span<T>> received(group_.size());
      for (int rank = 0; rank < group_.size(); ++rank) {
        if (rank == group_.rank()) continue;
        received[rank] = {terms + (rank < group_.rank() ? rank : rank - 1) * own.size(),
                          own.size()};
      }
      swap_with_all(kTerms, type, sent, received);
      add_rows(terms, others, std::ssize(own), own.data());
    }
  }

  // Both lists are by rank. A large message waits for its receiver's go-ahead, which shares a
  // connection with that rank's own data. Sending before receiving gets both go-aheads out before
  // any data, so that the two directions run at once.
  template <class T>
  void swap_with_all(Half half, MPI_Datatype type, const std::vector<std::span<T>>& sent,
                     const std::vector<std::span<T>>& received) const {
    std::vector<MpiGroup::Start> starts;
    const auto add = [&](auto call, const std::vector<std::span<T>>& parts) {
      for (int distance = 1; distance < group_.size(); ++distance) {
        const int peer = (group_.rank() + distance) % group_.size();
        if (parts[peer].empty()) continue;
        starts.emplace_back([=, part = parts[peer], comm = group_.comm()](MPI_Request* request) {
          return call(part.data(), static_cast<int>(part.size()), type, peer, half, comm, request);
        });
      }
    };
    add(MPI_Isend, sent);
    add(MPI_Irecv, received);
    group_.complete_all(kWhat, starts, urgent_);
  }

  template <class Start, class... Arguments>
  void complete(Start start, Arguments... arguments) const {
    const auto call = [&](MPI_Request* request) {
      return start(arguments..., group_.comm(), request);
    };
    group_.complete(kWhat, call, urgent_);
  }

  MpiGroup group_;
  std::vector<std::byte> terms_;  // the other ranks' addends for this rank's share
  std::deque<Started> started_;
  std::atomic<bool> urgent_ = false;  // the computing thread is waiting, so polling may spin

  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::deque<std::packaged_task<void()>> queue_;
  std::jthread thread_{[this](const std::stop_token& stop) { serve(stop); }};
};

}  // namespace

std::unique_ptr<Communicator> make_mpi_communicator(World& world) {
  return std::make_unique<MpiCommunicator>(world);
}

std::string mpi_version() {
  std::string text(MPI_MAX_LIBRARY_VERSION_STRING, '\0');
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  return text.substr(0, text.find_first_of(std::string_view(",\n\0", 3)));
}

}  // namespace attend
