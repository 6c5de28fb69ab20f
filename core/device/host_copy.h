#pragma once

#include <ATen/core/Tensor.h>
#include <c10/core/Event.h>

#include <optional>
#include <vector>

namespace attend {

// Brings a tensor to the host once the work queued for it is done, without waiting for that now.
// A tensor that is on the host already is not copied.
class HostCopy {
 public:
  explicit HostCopy(const at::Tensor& tensor);

  // Waits. Any thread may call it.
  const at::Tensor& get() const;

 private:
  at::Tensor on_host_;
  std::optional<c10::Event> arrived_;
};

// All of them on the host, for the price of one wait.
std::vector<at::Tensor> to_host(const std::vector<at::Tensor>& tensors);

// The other way, through pinned memory, so that the host does not wait at all.
at::Tensor to_device(const at::Tensor& on_host, at::Device device);

}  // namespace attend
