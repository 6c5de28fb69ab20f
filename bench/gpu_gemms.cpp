// Times the GEMMs of one step of `base` on cuBLASLt: in bf16, fp16 and fp8, and with ReLU's
// backward in an epilogue. It shows what another type or a fusion could gain, before anyone writes
// it.

#include <cublasLt.h>
#include <cuda_runtime_api.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <random>
#include <stdexcept>
#include <vector>

namespace {

constexpr int64_t kTokens = 25'088;  // a side, with filler

// Of a weight matrix.
struct Projection {
  const char* name;
  int64_t inputs;
  int64_t outputs;
  int uses;  // in a step
};

constexpr Projection kFeedForwardIn{"feed-forward, in", 512, 2048, 12};
constexpr Projection kFeedForwardOut{"feed-forward, out", 2048, 512, 12};
constexpr Projection kVocabulary{"vocabulary", 512, 37'056, 1};
constexpr std::array kProjections{Projection{"query, key, value", 512, 1536, 12},
                                  Projection{"query, or output", 512, 512, 24},
                                  Projection{"source keys, values", 512, 6144, 1},
                                  kFeedForwardIn,
                                  kFeedForwardOut,
                                  kVocabulary};

// d[m, n] = a[m, k] b[k, n], column-major. A weight's gradient is fp32, and is added to.
struct Gemm {
  const char* pass;
  int64_t m, n, k;
  cublasOperation_t of_a, of_b;
  bool is_weight_gradient = false;
  cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_DEFAULT;
};

std::array<Gemm, 3> gemms_of(const Projection& weight) {
  const auto [name, inputs, outputs, uses] = weight;
  return {{{"forward", outputs, kTokens, inputs, CUBLAS_OP_T, CUBLAS_OP_N},
           {"input gradient", inputs, kTokens, outputs, CUBLAS_OP_N, CUBLAS_OP_N},
           {"weight gradient", inputs, outputs, kTokens, CUBLAS_OP_N, CUBLAS_OP_T, true}}};
}

template <class Status>
void check(Status status) {
  if (status != 0)
    throw std::runtime_error(fmt::format("CUDA's status {}", static_cast<int>(status)));
}

// It frees nothing: the program ends with it.
class GemmTimer {
 public:
  GemmTimer() {
    check(cublasLtCreate(&handle_));
    check(cudaStreamCreateWithPriority(&stream_, cudaStreamNonBlocking, 0));
    check(cudaEventCreateWithFlags(&start_, cudaEventDefault));
    check(cudaEventCreateWithFlags(&end_, cudaEventDefault));
    for (void** matrix : {&a_, &b_, &d_})
      *matrix = random_memory(2 * kTokens * kVocabulary.outputs);
    bias_ = random_memory(2 * kFeedForwardIn.outputs);
    relu_mask_ = random_memory(kTokens * kFeedForwardIn.outputs / 8);
    workspace_ = random_memory(kWorkspaceBytes);
    check(cublasLtMatmulPreferenceCreate(&preference_));
    check(cublasLtMatmulPreferenceSetAttribute(preference_,
                                               CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                               &kWorkspaceBytes, sizeof(kWorkspaceBytes)));
  }

  // NaN if the card has no such GEMM.
  double milliseconds(Gemm gemm, cudaDataType type) const {
    constexpr int kRounds = 10;
    if (type == CUDA_R_8F_E4M3) {  // the only layout that Hopper takes; transposing is not timed
      gemm.of_a = CUBLAS_OP_T;
      gemm.of_b = CUBLAS_OP_N;
    }
    const cudaDataType result = gemm.is_weight_gradient ? CUDA_R_32F
                                : type == CUDA_R_16F    ? type
                                                        : CUDA_R_16BF;
    cublasLtMatmulDesc_t operation = describe(gemm);
    cublasLtMatrixLayout_t a = layout_of(type, gemm.m, gemm.k, gemm.of_a);
    cublasLtMatrixLayout_t b = layout_of(type, gemm.k, gemm.n, gemm.of_b);
    cublasLtMatrixLayout_t d = layout_of(result, gemm.m, gemm.n, CUBLAS_OP_N);
    cublasLtMatmulHeuristicResult_t best{};
    int found = 0;
    cublasLtMatmulAlgoGetHeuristic(handle_, operation, a, b, d, d, preference_, 1, &best, &found);
    if (found == 0) return NAN;

    const float alpha = 1;
    const float beta = gemm.is_weight_gradient ? 1 : 0;
    for (int round = -2; round < kRounds; ++round) {
      if (round == 0) check(cudaEventRecord(start_, stream_));
      check(cublasLtMatmul(handle_, operation, &alpha, a_, a, b_, b, &beta, d_, d, d_, d,
                           &best.algo, workspace_, kWorkspaceBytes, stream_));
    }
    check(cudaEventRecord(end_, stream_));
    check(cudaEventSynchronize(end_));
    float all = 0;
    check(cudaEventElapsedTime(&all, start_, end_));
    return all / kRounds;
  }

 private:
  static constexpr uint64_t kWorkspaceBytes = 32 << 20;

  // Random, since a card multiplies zeros faster. These bytes are finite in each of the types.
  void* random_memory(int64_t bytes) const {
    std::minstd_rand random(1);
    std::vector<uint8_t> part(std::min<int64_t>(bytes, 1 << 22));
    std::ranges::generate(part, [&] { return (random() & 0x8b) | 0x30; });
    void* memory = nullptr;
    check(cudaMalloc(&memory, bytes));
    for (int64_t done = 0; done < bytes; done += std::ssize(part)) {
      check(cudaMemcpyAsync(static_cast<char*>(memory) + done, part.data(),
                            std::min(std::ssize(part), bytes - done), cudaMemcpyHostToDevice,
                            stream_));
    }
    check(cudaStreamSynchronize(stream_));
    return memory;
  }

  static cublasLtMatrixLayout_t layout_of(cudaDataType type, int64_t rows, int64_t columns,
                                          cublasOperation_t read_as) {
    if (read_as == CUBLAS_OP_T) std::swap(rows, columns);
    cublasLtMatrixLayout_t layout = nullptr;
    check(cublasLtMatrixLayoutCreate(&layout, type, rows, columns, rows));
    return layout;
  }

  cublasLtMatmulDesc_t describe(const Gemm& gemm) const {
    cublasLtMatmulDesc_t operation = nullptr;
    check(cublasLtMatmulDescCreate(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    const auto set = [&](cublasLtMatmulDescAttributes_t attribute, const auto& value) {
      check(cublasLtMatmulDescSetAttribute(operation, attribute, static_cast<const void*>(&value),
                                           sizeof(value)));
    };
    set(CUBLASLT_MATMUL_DESC_TRANSA, gemm.of_a);
    set(CUBLASLT_MATMUL_DESC_TRANSB, gemm.of_b);
    if (gemm.epilogue == CUBLASLT_EPILOGUE_DEFAULT) return operation;
    set(CUBLASLT_MATMUL_DESC_EPILOGUE, gemm.epilogue);
    set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias_);
    if (gemm.epilogue == CUBLASLT_EPILOGUE_RELU_BIAS) return operation;
    set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, relu_mask_);
    set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, gemm.m);
    return operation;
  }

  cublasLtHandle_t handle_ = nullptr;
  cublasLtMatmulPreference_t preference_ = nullptr;
  cudaStream_t stream_ = nullptr;
  cudaEvent_t start_ = nullptr, end_ = nullptr;
  void *a_ = nullptr, *b_ = nullptr, *d_ = nullptr;
  void *bias_ = nullptr, *relu_mask_ = nullptr, *workspace_ = nullptr;
};

using Times = std::array<double, 3>;  // in bf16, fp16 and fp8

void print_row(std::string_view name, std::string_view pass, const Times& times) {
  fmt::print("{:<21}{:<27}", name, pass);
  for (const double time : times) {
    fmt::print("{:>8}", std::isnan(time) ? "-" : fmt::format("{:.3f}", time));
  }
  fmt::print("\n");
}

Times time_and_print(const GemmTimer& timer, const Projection& weight, const Gemm& gemm) {
  const Times times{timer.milliseconds(gemm, CUDA_R_16BF), timer.milliseconds(gemm, CUDA_R_16F),
                    timer.milliseconds(gemm, CUDA_R_8F_E4M3)};
  print_row(weight.name, gemm.pass, times);
  return times;
}

}  // namespace

int main() try {
  const GemmTimer timer;
  fmt::print("{:<48}{:>8}{:>8}{:>8}\n", fmt::format("ms at {} tokens", kTokens), "bf16", "fp16",
             "fp8");
  Times step{};
  for (const Projection& weight : kProjections) {
    for (const Gemm& gemm : gemms_of(weight)) {
      const Times times = time_and_print(timer, weight, gemm);
      for (size_t type = 0; type < step.size(); ++type) step[type] += weight.uses * times[type];
    }
  }
  print_row("all of a step", "", step);

  const auto fused = [&](const Projection& weight, size_t pass, const char* name,
                         cublasLtEpilogue_t epilogue) {
    Gemm gemm = gemms_of(weight)[pass];
    gemm.pass = name;
    gemm.epilogue = epilogue;
    time_and_print(timer, weight, gemm);
  };
  fused(kFeedForwardIn, 0, "forward, RELU_BIAS", CUBLASLT_EPILOGUE_RELU_BIAS);
  fused(kFeedForwardIn, 0, "forward, RELU_AUX_BIAS", CUBLASLT_EPILOGUE_RELU_AUX_BIAS);
  fused(kFeedForwardOut, 1, "input gradient, DRELU_BGRAD", CUBLASLT_EPILOGUE_DRELU_BGRAD);
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
