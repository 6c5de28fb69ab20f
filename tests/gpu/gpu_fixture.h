#pragma once

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "core/device/gpu.h"
#include "core/device/precision.h"
#include "tests/support/world.h"

namespace attend {

// For what needs a GPU, real or simulated. The tests run alone, or under mpirun with one GPU a rank
// or all on one card.
class GpuTest : public testing::Test {
 protected:
  void SetUp() override {
    if (gpu::count() == 0) GTEST_SKIP() << "no GPU";
    if (world().local_size() > gpu::count()) {
      // NCCL refuses two ranks on one card, unless it takes them for two hosts.
      setenv("NCCL_HOSTID", fmt::format("rank-{}", world().rank()).c_str(), 1);
      setenv("NCCL_SOCKET_IFNAME", "lo", 1);
      setenv("NCCL_IB_DISABLE", "1", 1);
    }
    static const at::Device claimed = [] {
      const auto index = static_cast<c10::DeviceIndex>(world().local_rank() % gpu::count());
      gpu::use(index);
      return at::Device(at::kCUDA, index);
    }();
    device = claimed;
    set_math_mode({});  // an earlier test may have left another
  }

  bool has_bf16() const { return gpu::card(device.index()).has_bf16(); }

  // Those that this card can compute in.
  std::vector<at::ScalarType> types() const {
    if (has_bf16()) return {at::kFloat, at::kHalf, at::kBFloat16};
    return {at::kFloat, at::kHalf};
  }

  at::Device device = at::kCPU;
};

}  // namespace attend
