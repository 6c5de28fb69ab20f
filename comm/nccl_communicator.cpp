#include <nccl.h>

#include <condition_variable>
#include <cstring>
#include <deque>
#include <future>
#include <mutex>
#include <thread>

#include "comm/communicator.h"
#include "core/cuda_calls.h"
#include "core/log.h"
#include "core/progress.h"

namespace attend {
namespace {

using Event = std::shared_ptr<std::remove_pointer_t<cudaEvent_t>>;

// An event after the work queued on `stream` so far.
Event record_event(cudaStream_t stream) {
  cudaEvent_t handle = nullptr;
  check_cuda(cudaEventCreateWithFlags(&handle, cudaEventDisableTiming));
  Event event(handle, cudaEventDestroy);
  check_cuda(cudaEventRecord(handle, stream));
  return event;
}

ncclDataType_t type_of(const at::Tensor& buffer) {
  if (buffer.scalar_type() == at::kBFloat16) return ncclBfloat16;
  return buffer.scalar_type() == at::kFloat ? ncclFloat32 : ncclFloat64;
}

// Collectives run on a stream of their own, tied to the computing one by events, so the host never
// waits for them. If a peer dies, the host will be stuck in some later CUDA call: a watchdog thread
// keeps the deadline. The communicator is non-blocking, since only such a one can be aborted.
class NcclCommunicator : public Communicator {
 public:
  explicit NcclCommunicator(World& world)
      : world_(world), rank_(world.rank()), size_(world.size()), timeout_(world.timeout_seconds()) {
    ncclUniqueId id{};
    world.on_first_rank([&] { settle(ncclGetUniqueId(&id)); });
    const std::string shared = world.broadcast(std::string(id.internal, sizeof(id.internal)));
    std::memcpy(id.internal, shared.data(), sizeof(id.internal));

    int lowest_priority = 0;
    int highest_priority = 0;
    check_cuda(cudaGetDevice(&device_));
    check_cuda(cudaDeviceGetStreamPriorityRange(&lowest_priority, &highest_priority));
    check_cuda(cudaStreamCreateWithPriority(&stream_, cudaStreamNonBlocking, highest_priority));

    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;
    settle(ncclCommInitRankConfig(&comm_, size_, id, rank_, &config));
    watchdog_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
  }

  ~NcclCommunicator() override {
    if (std::uncaught_exceptions() > 0) {  // the peers may be gone, so wait for nothing
      watchdog_ = {};
      abort();
      return;
    }
    cudaStreamSynchronize(stream_);
    watchdog_ = {};
    try {
      settle(ncclCommFinalize(comm_));
      ncclCommDestroy(comm_);
      cudaStreamDestroy(stream_);
    } catch (const Error& error) {
      log::write(log::Level::kWarning, error.what());
    }
  }

  NcclCommunicator(const NcclCommunicator&) = delete;
  NcclCommunicator& operator=(const NcclCommunicator&) = delete;

  void start(Collective collective, const at::Tensor& buffer) override {
    const Event inputs_ready = record_event(current_cuda_stream());
    check_cuda(cudaStreamWaitEvent(stream_, inputs_ready.get(), 0));
    const std::scoped_lock lock(mutex_);
    // Until this returns, NCCL may not have queued its kernel, and an event would come too early.
    settle(enqueue(collective, buffer));
    last_done_ = record_event(stream_);
    in_flight_.push_back({inputs_ready, last_done_});
    buffers_.push_back(buffer);
  }

  void finish() override {
    if (last_done_) check_cuda(cudaStreamWaitEvent(current_cuda_stream(), last_done_.get(), 0));
    buffers_.clear();  // whatever reuses their memory is now queued behind the collectives
  }

 private:
  struct InFlight {
    Event inputs_ready;
    Event done;
  };

  ncclResult_t enqueue(Collective collective, const at::Tensor& buffer) const {
    auto* all = static_cast<char*>(buffer.data_ptr());
    const size_t share = buffer.numel() / size_;
    char* own = all + rank_ * share * buffer.element_size();
    if (collective == Collective::kAllReduce) {
      return ncclAllReduce(all, all, buffer.numel(), type_of(buffer), ncclSum, comm_, stream_);
    }
    if (collective == Collective::kAllGather) {
      return ncclAllGather(own, all, share, type_of(buffer), comm_, stream_);
    }
    return ncclReduceScatter(all, own, share, type_of(buffer), ncclSum, comm_, stream_);
  }

  ncclResult_t state() const {
    ncclResult_t state = ncclSuccess;
    const ncclResult_t result = ncclCommGetAsyncError(comm_, &state);
    return result == ncclSuccess ? state : result;
  }

  // Any call on a non-blocking communicator may answer "in progress".
  void settle(ncclResult_t result) const {
    for (const Stopwatch waited; result == ncclInProgress; result = state()) {
      check_deadline(waited);
      std::this_thread::yield();
    }
    if (result != ncclSuccess) {
      throw Error("NCCL failed: {}. {} Set NCCL_DEBUG=WARN to learn more",
                  ncclGetErrorString(result), ncclGetLastError(comm_));
    }
  }

  void check_deadline(const Stopwatch& waited) const {
    constexpr double kTimeToNameARank = 3;  // which the world's watchdog can, and this one cannot
    if (waited.seconds() <= timeout_ + kTimeToNameARank) return;
    throw Error(
        "gave up waiting for the other ranks in NCCL after {} s (comm.timeout_seconds): one of "
        "them "
        "is dead, frozen or cut off",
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
    settle(state());
    check_deadline(waited);
  }

  // Frees the GPU from a kernel that spins on its peers. It can itself block, and is then left to.
  void abort() const {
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
    } catch (const Error& error) {
      world_.report_alone(error);
      abort();
      World::abort(kFailed);
    }
  }

  World& world_;
  int rank_;
  int size_;
  double timeout_;
  int device_ = 0;
  cudaStream_t stream_ = nullptr;
  ncclComm_t comm_ = nullptr;
  Event last_done_;
  std::vector<at::Tensor> buffers_;

  std::mutex mutex_;  // of comm_ and in_flight_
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
