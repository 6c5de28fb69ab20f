#include "core/host_copy.h"

#include <ATen/ops/empty.h>
#include <c10/core/DeviceGuard.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include "core/activity.h"

namespace attend {

HostCopy::HostCopy(const at::Tensor& tensor) : on_host_(tensor) {
  if (tensor.is_cpu()) return;
  on_host_ = at::empty(tensor.sizes(), at::dtype(tensor.scalar_type()).pinned_memory(true));
  on_host_.copy_(tensor, /*non_blocking=*/true);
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

}  // namespace attend
