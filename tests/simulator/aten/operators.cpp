// Values for LibTorch's own kernels. Every operator first runs as it really does, which checks its
// arguments and allocates its results. If it launched a kernel, the same operator is then queued
// for the CPU, on the same memory. It holds addresses and no tensors, as a kernel does.

#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/from_blob.h>
#include <torch/library.h>

#include "tests/simulator/aten/efficient_attention.h"
#include "tests/simulator/runtime/launches.h"
#include "tests/simulator/runtime/machine.h"

namespace simulator {
namespace {

// Below autograd, above the devices, and unused by LibTorch itself.
constexpr c10::DispatchKey kKey = c10::DispatchKey::Fake;

c10::IValue on_cpu(const c10::IValue& value) {
  if (value.isDevice()) return at::Device(at::kCPU);
  if (value.isList()) {
    c10::impl::GenericList list(value.toList().elementType());
    for (const c10::IValue& element : value.toListRef()) list.push_back(on_cpu(element));
    return list;
  }
  if (!value.isTensor() || !value.toTensor().defined()) return value;
  const at::Tensor& tensor = value.toTensor();
  // A scalar on the host goes into a kernel's arguments, and so into a graph, as it is now.
  if (!tensor.is_cuda())
    return tensor.unsafeGetTensorImpl()->is_wrapped_number() ? tensor : tensor.clone();
  return at::from_blob(tensor.data_ptr(), tensor.sizes(), tensor.strides(), tensor.scalar_type());
}

torch::jit::Stack all_on_cpu(at::ArrayRef<c10::IValue> values) {
  torch::jit::Stack stack;
  for (const c10::IValue& value : values) stack.push_back(on_cpu(value));
  return stack;
}

void compute(const c10::OperatorHandle& op, torch::jit::Stack stack,
             const torch::jit::Stack& results) {
  if (compute_efficient_attention(op.schema(), stack, results)) return;
  // The CPU's gather misreads the expanded int32 index that the GPU's index_select gives it.
  if (const auto index = op.schema().argumentIndexWithName("index");
      index && stack[*index].isTensor()) {
    stack[*index] = stack[*index].toTensor().to(at::kLong);
  }
  // Only a GPU's softmax reads fp16 and writes fp32.
  if (const auto widens = op.schema().argumentIndexWithName("half_to_float");
      widens && stack[*widens].toBool()) {
    stack[0] = stack[0].toTensor().to(at::kFloat);
    stack[*widens] = false;
  }
  if (const auto type = op.schema().argumentIndexWithName("input_dtype")) {  // of its backward
    stack[*type] = stack[0].toTensor().scalar_type();
  }
  op.callBoxed(stack);
  for (size_t i = 0; i < results.size(); ++i) {
    require(results[i].isTensor(), "{} is not simulated", op.schema().name());
    if (!results[i].toTensor().defined()) continue;
    const at::Tensor& result = results[i].toTensor();
    if (result.data_ptr() != stack[i].toTensor().data_ptr()) result.copy_(stack[i].toTensor());
  }
}

void run_and_compute(const c10::OperatorHandle& op, c10::DispatchKeySet keys,
                     torch::jit::Stack* stack) {
  if (op.schema().name() == "aten::equal" && keys.has(c10::DispatchKey::CUDA)) {
    // The host reads its result before the CPU could have mended it.
    const at::Tensor other = torch::jit::pop(stack).toTensor();
    const at::Tensor self = torch::jit::pop(stack).toTensor();
    return torch::jit::push(stack,
                            self.sizes() == other.sizes() && self.eq(other).all().item<bool>());
  }
  const torch::jit::Stack arguments = torch::jit::last(stack, op.schema().arguments().size()).vec();
  const auto dispatch = [&] {
    op.redispatchBoxed(keys & c10::DispatchKeySet(c10::DispatchKeySet::FULL_AFTER, kKey), stack);
  };
  run_operator(dispatch, [&]() -> std::function<void()> {
    return [op, inputs = all_on_cpu(arguments),
            results = all_on_cpu(torch::jit::last(stack, op.schema().returns().size()))] {
      try {
        compute(op, inputs, results);
      } catch (const c10::Error& error) {
        break_rule(
            std::format("{} failed: {}", op.schema().name(), error.what_without_backtrace()));
      }
    };
  });
}

}  // namespace

TORCH_LIBRARY_IMPL(_, Fake, library) {
  library.fallback(torch::CppFunction::makeFromBoxedFunction<run_and_compute>());
}

extern "C" void watch_this_thread() {
  c10::impl::tls_set_dispatch_key_included(kKey, true);
}

}  // namespace simulator
