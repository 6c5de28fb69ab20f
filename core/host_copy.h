#pragma once

#include <ATen/core/Tensor.h>
#include <c10/core/Event.h>

#include <optional>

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

}  // namespace attend
