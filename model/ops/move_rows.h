#pragma once

#include <ATen/core/Tensor.h>

#include "model/kernels/kernels.h"

// Row i of `packed` stands for row order[i] of `table`. Both are dense and fp32. `order` is int64,
// and names no row twice.
namespace attend::ops {

void pack_rows(const kernels::Kernels& kernels, const at::Tensor& table, const at::Tensor& order,
               at::Tensor& packed);
void unpack_rows(const kernels::Kernels& kernels, const at::Tensor& packed, const at::Tensor& order,
                 at::Tensor& table);

}  // namespace attend::ops
