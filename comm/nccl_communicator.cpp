#include <nccl.h>

#include <condition_variable>
#include <cstdlib>
#include <deque>
#include <future>
#include <mutex>
#include <optional>
#include <thread>

#include <algorithm>
#include "comm/communicator.h"
#include "core/base/activity.h"
#include "core/base/log.h"
#include "core/base/progress.h"
#include "core/device/cuda_calls.h"

namespace attend {
namespace {

using Event = std::shared_ptr<std::remove_pointer_t<cudaEvent_t>>;

Event make_event() {
  cudaEvent_t handle = nullptr;
  check_cuda(cudaEventCreateWithFlags(&handle, cudaEventDisableTiming));
  return {handle, cudaEventDestroy};
}

ncclDataType_t type_of(const at::Tensor& buffer) {
  if (buffer.scalar_type() == at::kBFloat16) return ncclBfloat16;
  if (buffer.scalar_type() == at::kHalf) return ncclFloat16;
  return buffer.scalar_type() == at::kFloat ? ncclFloat32 : ncclFloat64;
}

// Collectives run on a stream of their own, tied to the computing one by events, so the host never
// waits for them. If a peer dies, the host will be stuck in a call to NCCL or in some later one to
// CUDA: a watchdog thread keeps the deadline for both, and ends the process.
//
// The communicator is a blocking one, whose calls return once their kernel is queued. A
// non-blocking one would start a thread for each collective, and need another to poll it.
class NcclCommunicator : public Communicator {
 public:
  explicit NcclCommunicator(World& world)
      : world_(world), size_(world.size()), timeout_(world.timeout_seconds()) {
    setenv("NCCL_COMM_BLOCKING", "1", /*replace=*/1);  // a site may have set it for PyTorch
    ncclUniqueId id{};
    world.on_first_rank([&] { check(ncclGetUniqueId(&id)); });
    id = world.broadcast(id);

    int lowest_priority = 0;
    int highest_priority = 0;
    check_cuda(cudaGetDevice(&device_));
    check_cuda(cudaDeviceGetStreamPriorityRange(&lowest_priority, &highest_priority));
    check_cuda(cudaStreamCreateWithPriority(&stream_, cudaStreamNonBlocking, highest_priority));

    watchdog_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
    ncclComm_t comm = nullptr;
    call([&] { return ncclCommInitRank(&comm, size_, id, world.rank()); });
    const std::scoped_lock lock(mutex_);
    comm_ = comm;
  }

  ~NcclCommunicator() override {
    if (std::uncaught_exceptions() > 0) {  // the peers may be gone, so wait for nothing
      watchdog_ = {};
      abort();
      return;
    }
    cudaStreamSynchronize(stream_);
    try {
      call([&] {
        std::unique_lock lock(mutex_);
        ncclComm_t comm = std::exchange(comm_, nullptr);
        lock.unlock();
        return ncclCommDestroy(comm);
      });
    } catch (const Error& error) {
      log::write(log::Level::kWarning, error.what());
    }
    watchdog_ = {};
    cudaStreamDestroy(stream_);
  }

  NcclCommunicator(const NcclCommunicator&) = delete;
  NcclCommunicator& operator=(const NcclCommunicator&) = delete;

  void enqueue(const Collective& collective, at::Tensor& buffer) override {
    // Both first: a caller starts the collective again if this runs out of memory.
    const Event inputs_ready = make_event();
    const Event done = make_event();
    check_cuda(cudaEventRecord(inputs_ready.get(), current_cuda_stream()));
    check_cuda(cudaStreamWaitEvent(stream_, inputs_ready.get(), 0));
    call([&] { return launch(collective, buffer); });
    check_cuda(cudaEventRecord(done.get(), stream_));
    unfinished_.push_back({buffer, done});
    const std::scoped_lock lock(mutex_);
    in_flight_.push_back({inputs_ready, done});
  }

  void finish() override { finish_first(std::ssize(unfinished_)); }
  void finish_oldest() override { finish_first(unfinished_.empty() ? 0 : 1); }

 private:
  struct InFlight {
    Event inputs_ready;
    Event done;
  };
  struct Unfinished {
    at::Tensor buffer;
    Event done;
  };

  void finish_first(int64_t count) {
    if (count == 0) return;
    check_cuda(cudaStreamWaitEvent(current_cuda_stream(), unfinished_[count - 1].done.get(), 0));
    // Whatever reuses their memory is now queued behind the collectives.
    unfinished_.erase(unfinished_.begin(), unfinished_.begin() + count);
  }

  ncclResult_t launch(const Collective& collective, at::Tensor& buffer) const {
    auto* const all = static_cast<char*>(buffer.data_ptr());
    const ncclDataType_t type = type_of(buffer);
    if (collective.kind == Collective::kAllReduce) {
      return ncclAllReduce(all, all, buffer.numel(), type, ncclSum, comm_, stream_);
    }
    if (collective.kind == Collective::kBroadcast) {
      return ncclBroadcast(all, all, buffer.numel(), type, /*root=*/0, comm_, stream_);
    }
    const int64_t count = buffer.numel() / size_;
    const auto is_equal = [&](Range share) { return share.size() == count; };
    if (!std::ranges::all_of(collective.shares, is_equal))
      return launch_by_owner(collective, buffer);
    char* const own = all + world_.rank() * count * buffer.element_size();
    return collective.kind == Collective::kAllGather
               ? ncclAllGather(own, all, count, type, comm_, stream_)
               : ncclReduceScatter(all, own, count, type, ncclSum, comm_, stream_);
  }

  // Unequal shares are each reduced to their rank, or broadcast from it. NCCL does those only in a
  // ring, and never inside an NVSwitch.
  ncclResult_t launch_by_owner(const Collective& collective, at::Tensor& buffer) const {
    auto* const all = static_cast<char*>(buffer.data_ptr());
    const ncclDataType_t type = type_of(buffer);
    ncclResult_t result = ncclGroupStart();  // so that they share one kernel
    for (int owner = 0; owner < size_ && result == ncclSuccess; ++owner) {
      const Range share = collective.shares[owner];
      if (share.empty()) continue;
      char* const data = all + share.begin * buffer.element_size();
      result = collective.kind == Collective::kAllGather
                   ? ncclBroadcast(data, data, share.size(), type, owner, comm_, stream_)
                   : ncclReduce(data, data, share.size(), type, ncclSum, owner, comm_, stream_);
    }
    const ncclResult_t launched = ncclGroupEnd();
    return result == ncclSuccess ? launched : result;
  }

  // NCCL ignores the communicator in ncclGetLastError.
  static void check(ncclResult_t result) {
    if (result == ncclSuccess) return;
    throw Error("NCCL failed: {}. {} Set NCCL_DEBUG=WARN to learn more", ncclGetErrorString(result),
                ncclGetLastError(nullptr));
  }

  // Any call may wait for the other ranks: the first of each kind of collective connects to them.
  template <class Call>
  void call(Call to_nccl) {
    const auto set_start = [&](std::optional<Stopwatch> start) {
      const std::scoped_lock lock(mutex_);
      in_call_ = start;
    };
    set_start(Stopwatch());
    const activity::Waiting waiting;
    const ncclResult_t result = to_nccl();
    set_start({});
    check(result);
  }

  void check_deadline(const Stopwatch& waited) const {
    constexpr double kTimeToNameARank = 3;  // which the world's watchdog can, and this one cannot
    if (waited.seconds() <= timeout_ + kTimeToNameARank) return;
    throw Error(
        "gave up waiting for the other ranks in NCCL after {} s (comm.timeout_seconds): one of "
        "them is dead, frozen or cut off",
        timeout_);
  }

  static bool has_happened(const Event& event) {
    const cudaError_t result = cudaEventQuery(event.get());
    if (result != cudaErrorNotReady) check_cuda(result);
    return result == cudaSuccess;
  }

  // The oldest collective's time runs from when this rank's own inputs were ready.
  void inspect(Stopwatch& waited) {
    while (!in_flight_.empty() && has_happened(in_flight_.front().done)) {
      in_flight_.pop_front();
      waited.restart();
    }
    if (in_flight_.empty() || !has_happened(in_flight_.front().inputs_ready)) waited.restart();
    check_deadline(waited);
    if (in_call_) {
      check_deadline(*in_call_);
    } else if (comm_ != nullptr) {
      ncclResult_t state = ncclSuccess;
      check(ncclCommGetAsyncError(comm_, &state));
      check(state);
    }
  }

  // Frees the GPU from a kernel that spins on its peers. It can itself block, and is then left to.
  // It must not run beside another call to NCCL; then the end of the process does the same.
  void abort() const {
    if (in_call_ || comm_ == nullptr) return;
    std::packaged_task task([comm = comm_] { ncclCommAbort(comm); });
    const std::future<void> aborted = task.get_future();
    std::thread(std::move(task)).detach();
    aborted.wait_for(std::chrono::seconds(3));
  }

  void watch(const std::stop_token& stop) {
    constexpr std::chrono::milliseconds kInterval(50);
    std::condition_variable_any never;
    std::unique_lock lock(mutex_);
    try {
      check_cuda(cudaSetDevice(device_));
      for (Stopwatch waited; !stop.stop_requested();) {
        inspect(waited);
        never.wait_for(lock, stop, kInterval, [] { return false; });
      }
    } catch (const std::exception& error) {
      world_.report_alone(error);
      abort();
      World::abort(kFailed);
    }
  }

  World& world_;
  int size_;
  double timeout_;
  int device_ = 0;
  cudaStream_t stream_ = nullptr;
  ncclComm_t comm_ = nullptr;
  std::deque<Unfinished> unfinished_;

  std::mutex mutex_;  // of what follows, and of changes to comm_
  std::optional<Stopwatch> in_call_;
  std::deque<InFlight> in_flight_;
  std::jthread watchdog_;
};

}  // namespace

std::unique_ptr<Communicator> make_nccl_communicator(World& world) {
  return std::make_unique<NcclCommunicator>(world);
}

std::string nccl_version() {
  int code = 0;
  ncclGetVersion(&code);
  return fmt::format("{}.{}.{}", code / 10000, code / 100 % 100, code % 100);
}

}  // namespace attend
