#include "core/device/host_copy.h"

#include <ATen/ops/empty.h>
#include <c10/core/DeviceGuard.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include <algorithm>

#include "core/base/activity.h"

namespace attend {
namespace {

at::Tensor start_pinned_copy(const at::Tensor& tensor) {
  return at::empty(tensor.sizes(), at::dtype(tensor.scalar_type()).pinned_memory(true))
      .copy_(tensor, /*non_blocking=*/true);
}

}  // namespace

HostCopy::HostCopy(const at::Tensor& tensor) : on_host_(tensor) {
  if (tensor.is_cpu()) return;
  on_host_ = start_pinned_copy(tensor);
  const c10::impl::VirtualGuardImpl devices(tensor.device().type());
  arrived_.emplace(tensor.device().type()).record(devices.getStream(tensor.device()));
}

const at::Tensor& HostCopy::get() const {
  if (arrived_) {
    const activity::Waiting waiting;
    // A thread that has chosen no GPU would make a context on the first.
    const c10::DeviceGuard on_its_device(arrived_->device());
    arrived_->synchronize();
  }
  return on_host_;
}

std::vector<at::Tensor> to_host(const std::vector<at::Tensor>& tensors) {
  if (tensors.front().is_cpu()) return tensors;
  std::vector<at::Tensor> copies(tensors.size());
  std::transform(tensors.begin(), tensors.end() - 1, copies.begin(), start_pinned_copy);
  copies.back() = HostCopy(tensors.back()).get();  // copies arrive in order
  return copies;
}

at::Tensor to_device(const at::Tensor& on_host, at::Device device) {
  if (device.is_cpu()) return on_host;
  return start_pinned_copy(on_host).to(device, on_host.scalar_type(), /*non_blocking=*/true);
}

}  // namespace attend
