#include "core/host_copy.h"

#include <ATen/ops/empty.h>
#include <c10/core/impl/VirtualGuardImpl.h>

namespace attend {

HostCopy::HostCopy(const at::Tensor& tensor) : on_host_(tensor) {
  if (tensor.is_cpu()) return;
  on_host_ = at::empty(tensor.sizes(), at::dtype(tensor.scalar_type()).pinned_memory(true));
  on_host_.copy_(tensor, /*non_blocking=*/true);
  const c10::impl::VirtualGuardImpl devices(tensor.device().type());
  arrived_.emplace(tensor.device().type()).record(devices.getStream(tensor.device()));
}

const at::Tensor& HostCopy::get() const {
  if (arrived_) arrived_->synchronize();
  return on_host_;
}

}  // namespace attend
