#include <condition_variable>
#include <cstring>
#include <deque>
#include <future>
#include <thread>

#include "comm/communicator.h"
#include "comm/mpi_group.h"
#include "core/base/activity.h"
#include "core/device/host_copy.h"

namespace attend {
namespace {

void add_bf16(void* input, void* output, int* count, MPI_Datatype* /*type*/) {
  const auto* terms = static_cast<const at::BFloat16*>(input);
  auto* sums = static_cast<at::BFloat16*>(output);
  for (int i = 0; i < *count; ++i) sums[i] += terms[i];
}

// MPI's collectives advance only inside MPI calls, so a thread makes those while backward runs.
class MpiCommunicator : public Communicator {
 public:
  explicit MpiCommunicator(World& world) : group_(world.group().duplicate()) {
    const std::scoped_lock lock(MpiGroup::mutex());
    MPI_Op_create(add_bf16, /*commute=*/1, &add_bf16_);
  }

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

  void finish() override {
    const activity::Waiting waiting;
    urgent_ = true;
    for (auto& [buffer, on_host, done] : started_) {
      done.get();
      buffer.copy_(on_host->get(), /*non_blocking=*/true);  // nothing to do on a CPU
    }
    started_.clear();
    urgent_ = false;
  }

 private:
  struct Started {
    at::Tensor buffer;
    std::unique_ptr<HostCopy> on_host;
    std::future<void> done;
  };

  void serve(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (wake_.wait(lock, stop, [&] { return !queue_.empty(); }) && !stop.stop_requested()) {
      std::packaged_task task = std::move(queue_.front());
      queue_.pop_front();
      lock.unlock();
      task();
      lock.lock();
    }
  }

  void exchange(const Collective& collective, at::Tensor& buffer) const {
    TORCH_CHECK(buffer.numel() <= INT32_MAX, "MPI counts elements in 32 bits");
    const bool bf16 = buffer.scalar_type() == at::kBFloat16;
    MPI_Datatype type = bf16                                 ? MPI_UINT16_T
                        : buffer.scalar_type() == at::kFloat ? MPI_FLOAT
                                                             : MPI_DOUBLE;
    MPI_Op sum = bf16 ? add_bf16_ : MPI_SUM;
    auto* data = static_cast<char*>(buffer.data_ptr());
    const auto count = static_cast<int>(buffer.numel());
    std::vector<int> begins;
    std::vector<int> sizes;
    for (const Range share : collective.shares) {
      begins.push_back(static_cast<int>(share.begin));
      sizes.push_back(static_cast<int>(share.size()));
    }

    const auto start = [&](MPI_Request* request) {
      MPI_Comm comm = group_.comm();
      switch (collective.kind) {
        case Collective::kAllReduce:
          return MPI_Iallreduce(MPI_IN_PLACE, data, count, type, sum, comm, request);
        case Collective::kReduceScatter:
          return MPI_Ireduce_scatter(MPI_IN_PLACE, data, sizes.data(), type, sum, comm, request);
        case Collective::kAllGather:
          return MPI_Iallgatherv(MPI_IN_PLACE, 0, type, data, sizes.data(), begins.data(), type,
                                 comm, request);
        default:
          return MPI_Ibcast(data, count, type, /*root=*/0, comm, request);
      }
    };
    group_.complete("the exchange of tensors", start, urgent_);
    activity::tick();
    if (collective.kind == Collective::kReduceScatter) {  // MPI leaves the share at the front
      const Range own = collective.shares[group_.rank()];
      std::memmove(data + own.begin * buffer.element_size(), data,
                   own.size() * buffer.element_size());
    }
  }

  MpiGroup group_;
  MPI_Op add_bf16_ = MPI_OP_NULL;
  std::vector<Started> started_;
  std::atomic<bool> urgent_ = false;  // nothing is computing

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
