#pragma once

#include <ATen/core/Tensor.h>
#include <c10/core/Event.h>

#include <optional>
#include <vector>

namespace attend {

// An asynchronous copy of a tensor to the host, which follows the work that is already queued on
// the GPU. A tensor that is on the host already is not copied.
class HostCopy {
 public:
  explicit HostCopy(const at::Tensor& tensor);

  // Waits for the copy to arrive. Any thread may call it.
  const at::Tensor& get() const;

 private:
  at::Tensor on_host_;
  std::optional<c10::Event> arrived_;
};

// Returns host copies of all tensors, and waits for the GPU only once.
std::vector<at::Tensor> to_host(const std::vector<at::Tensor>& tensors);

// Copies to `device` through pinned memory, so that the host does not wait at all.
at::Tensor to_device(const at::Tensor& on_host, at::Device device);

}  // namespace attend
