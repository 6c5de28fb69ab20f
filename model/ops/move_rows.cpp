#include "model/ops/move_rows.h"

#include <ATen/ops/index_select.h>

#include "model/ops/fused.h"

namespace attend::ops {
namespace {

void move_rows(const Kernels& kernels, const Tensor& table, const Tensor& order,
               const Tensor& packed, bool unpacks) {
  kernels.move_rows({.shape = shape_of(packed),
                     .order = order.const_data_ptr<int64_t>(),
                     .table = table.data_ptr<float>(),
                     .packed = packed.data_ptr<float>(),
                     .unpacks = unpacks});
}

}  // namespace

void pack_rows(const Kernels& kernels, const Tensor& table, const Tensor& order, Tensor& packed) {
  if (kernels.move_rows != nullptr) return move_rows(kernels, table, order, packed, false);
  at::index_select_out(packed, table, 0, order);
}

void unpack_rows(const Kernels& kernels, const Tensor& packed, const Tensor& order, Tensor& table) {
  if (kernels.move_rows != nullptr) return move_rows(kernels, table, order, packed, true);
  table.index_copy_(0, order, packed);
}

}  // namespace attend::ops
