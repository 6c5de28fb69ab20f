// Runs every CPU kernel on fixed inputs, and writes each result to the folder that it is given, as
// raw fp32. test_arm.py compares what an Arm build writes with what this machine's build does,
// whose kernels other tests hold to the references. It needs no LibTorch, which cannot be
// cross-compiled.

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <deque>
#include <filesystem>
#include <fstream>
#include <random>

#include "model/kernels/kernels.h"

namespace attend::kernels {
namespace {

constexpr int64_t kRows = 75;
constexpr int64_t kRngState[] = {0x1234'5678'9abc, 7};
constexpr Dropout kDropout{kRngState, /*site=*/3, /*threshold=*/1U << 30, /*scale=*/4.0F / 3};

// The buffers of one call or a few. All are written out in the end, so a stray store shows too.
class Case {
 public:
  // NOLINTNEXTLINE(bugprone-random-generator-seed): both builds need the same numbers
  explicit Case(std::filesystem::path stem) : stem_(std::move(stem)) {}
  Case(const Case&) = delete;
  Case& operator=(const Case&) = delete;
  ~Case() {
    for (const auto& [name, values] : buffers_) {
      std::ofstream(stem_.string() + "-" + name, std::ios::binary)
          .write(reinterpret_cast<const char*>(values.data()), sizeof(float) * values.size());
    }
  }

  // Uniform in [low, high). The standard fixes the generator's bits, but not its distributions.
  float* floats(const char* name, int64_t size, float low = -2, float high = 2) {
    std::vector<float>& values = buffers_.emplace_back(name, std::vector<float>(size)).second;
    for (float& value : values) value = low + (high - low) * std::ldexp(bits_() >> 12, -20);
    return values.data();
  }

  int32_t* integers(int64_t size, int32_t low, int32_t high) {
    std::vector<int32_t>& values = integers_.emplace_back(size);
    for (int32_t& value : values) value = low + static_cast<int32_t>(bits_() % (high - low));
    return values.data();
  }

  SumScratch scratch(int64_t width) {
    scratch_.resize(3 * width * cpu_kernels().partial_sums());
    return {scratch_.data(), nullptr};
  }

 private:
  std::filesystem::path stem_;
  std::mt19937 bits_;
  std::deque<std::pair<std::string, std::vector<float>>> buffers_;
  std::deque<std::vector<int32_t>> integers_;
  std::vector<float> scratch_;
};

template <class Arguments>
void run_both(const std::optional<KernelPair<Arguments>>& kernel, const Arguments& op) {
  kernel->forward(op);
  kernel->backward(op);
}

void run_embed(Case& with, const Matrix& shape) {
  constexpr int32_t kTokens = 11;
  const int64_t size = shape.rows * shape.width;
  const int64_t table = kTokens * shape.width;
  run_both(cpu_kernels().embed, {.shape = shape,
                                 .tokens = with.integers(shape.rows, -1, kTokens),
                                 .positions = with.integers(shape.rows, 0, kTokens),
                                 .start_token = -1,
                                 .scale = 3,
                                 .dropout = kDropout,
                                 .cutoff = kDropout,
                                 .table = with.floats("table", table),
                                 .position_table = with.floats("positions", table),
                                 .output = with.floats("output", size),
                                 .output_gradient = with.floats("d_output", size),
                                 .table_gradient = with.floats("d_table", table),
                                 .position_table_gradient = with.floats("d_positions", table)});
}

void run_add_norm(Case& with, const Matrix& shape) {
  const int64_t size = shape.rows * shape.width;
  run_both(cpu_kernels().add_norm, {.shape = shape,
                                    .dropout = kDropout,
                                    .gain = with.floats("gain", shape.width),
                                    .sum = with.floats("sum", size),
                                    .statistics = with.floats("statistics", 2 * shape.rows),
                                    .residual = with.floats("residual", size),
                                    .branch = with.floats("branch", size),
                                    .bias = with.floats("bias", shape.width),
                                    .shift = with.floats("shift", shape.width),
                                    .output = with.floats("output", size),
                                    .output_gradient = with.floats("d_output", size),
                                    .skip_gradient = with.floats("d_skip", size),
                                    .sum_gradient = with.floats("d_sum", size),
                                    .branch_gradient = with.floats("d_branch", size),
                                    .gain_gradient = with.floats("d_gain", shape.width),
                                    .shift_gradient = with.floats("d_shift", shape.width),
                                    .bias_gradient = with.floats("d_bias", shape.width),
                                    .scratch = with.scratch(shape.width)});
}

// With a NaN in the first row, which must reach the loss so that the step is skipped.
template <Activation kActivation>
void run_activation(Case& with, const Matrix& shape) {
  const int64_t size = shape.rows * shape.width;
  float* const input = with.floats("input", size, -8, 8);
  input[1] = NAN;
  run_both(cpu_kernels().bias_activation, {.shape = shape,
                                           .activation = kActivation,
                                           .dropout = kDropout,
                                           .input = input,
                                           .bias = with.floats("bias", shape.width),
                                           .output = with.floats("output", size),
                                           .output_gradient = with.floats("d_output", size),
                                           .input_gradient = with.floats("d_input", size),
                                           .bias_gradient = with.floats("d_bias", shape.width),
                                           .scratch = with.scratch(shape.width)});
}

void run_heads(Case& with, const Matrix& shape) {
  constexpr int64_t kHeads = 2;
  const int64_t size = shape.rows * shape.width;
  const int64_t head_size = shape.width / (2 * kHeads) * 2;
  cpu_kernels().rotary({shape, kHeads, head_size, with.integers(shape.rows, 0, 9),
                        with.floats("sinusoids", 9 * head_size), 1, with.floats("turned", size)});
  run_both(cpu_kernels().head_norm,
           {shape, kHeads, head_size, with.floats("values", size),
            with.floats("scales", shape.rows * kHeads), with.floats("d_values", size)});
}

void run_student(Case& with, const Matrix& shape) {
  constexpr int32_t kOffsets[] = {0, 1, 4, 21, kRows};
  const int64_t size = shape.rows * shape.width;
  run_both(cpu_kernels().ssru, {.shape = shape,
                                .sentences = std::size(kOffsets) - 1,
                                .offsets = kOffsets,
                                .input = with.floats("input", 2 * size),
                                .forget_bias = with.floats("forget_bias", shape.width),
                                .cells = with.floats("cells", size),
                                .output = with.floats("output", size),
                                .output_gradient = with.floats("d_output", size),
                                .input_gradient = with.floats("d_input", 2 * size)});
  constexpr int64_t kTokens = 9;
  constexpr int64_t kList[] = {0, 2, 3, 5, 8, -1};
  const std::vector<int64_t> sentences(shape.rows);
  cpu_kernels().listed_logits({{shape.rows, std::ssize(kList), shape.dtype},
                               shape.width,
                               with.floats("hidden", size),
                               with.floats("table", kTokens * shape.width),
                               with.floats("bias", kTokens),
                               sentences.data(),
                               kList,
                               with.floats("logits", shape.rows * std::ssize(kList))});
}

template <int64_t kReachBack, int64_t kReachAhead>
void run_attention(Case& with, const Matrix& shape) {
  constexpr int32_t kOffsets[] = {0, 1, 4, 21, kRows};
  const Heads heads{3, shape.width / 3, shape.width / 4};
  const auto rows = [&](const char* name) {
    return AnyHeadRows{with.floats(name, shape.rows * shape.width), shape.width};
  };
  const Attention op{.heads = heads,
                     .sentences = std::size(kOffsets) - 1,
                     .query_offsets = kOffsets,
                     .key_offsets = kOffsets,
                     .reach_back = kReachBack,
                     .reach_ahead = kReachAhead,
                     .dropout = kDropout,
                     .queries = rows("queries"),
                     .keys = rows("keys"),
                     .values = rows("values"),
                     .output = rows("output"),
                     .query_gradient = rows("d_queries"),
                     .key_gradient = rows("d_keys"),
                     .value_gradient = rows("d_values")};
  run_both(cpu_kernels().attention, op);
  constexpr int64_t kLength = 13;
  cpu_kernels().cached_attention({heads, shape.dtype, shape.rows,
                                  with.integers(shape.rows * kLength, 0, kRows), kLength, kLength,
                                  op.queries, op.keys, op.values, rows("cached")});
}

// Processors differ in what their maximum and their conversion to integers make of a NaN.
template <bool kIsFinite>
void run_logits(Case& with, const Matrix& shape) {
  const auto classes = static_cast<int32_t>(shape.width - 2);
  const auto logits = [&](const char* name) {
    float* const values = with.floats(name, shape.rows * shape.width, -20, 20);
    for (int64_t row = 0; !kIsFinite && row < shape.rows; ++row) {
      values[row * shape.width + row % classes] = row % 2 == 0 ? NAN : INFINITY;
    }
    return values;
  };
  const int32_t* const targets = with.integers(shape.rows, -1, classes);
  cpu_kernels().cross_entropy(
      {shape, classes, 0.1F, targets, logits("d_logits"), with.floats("losses", 2 * shape.rows)});
  cpu_kernels().consistency({{shape, classes, 0.1F, targets, logits("d_first"),
                              with.floats("pair_losses", 3 * shape.rows)},
                             /*weight=*/2,
                             logits("d_second")});
  constexpr int64_t kCount = 4;
  std::vector<int64_t> tokens(shape.rows * kCount);
  cpu_kernels().top_tokens({shape, classes, logits("logits"), kCount, /*extra_token=*/1,
                            with.floats("top", shape.rows * kCount), tokens.data(),
                            with.floats("extra", shape.rows)});
  std::ranges::copy(tokens, with.floats("tokens", std::ssize(tokens)));
}

void run_optimizers(Case& with, const Matrix& shape) {
  const int64_t size = shape.rows * shape.width;
  const int64_t steps = 5;
  double norm = 0;
  Adam op{.size = size,
          .learning_rate = 0.1F,
          .beta1 = 0.9F,
          .beta2 = 0.98F,
          .epsilon = 1e-9F,
          .gradient_scale = 0.5F,
          .clip_norm = 10,
          .weight_factor = 0.9F,
          .min_ema_rate = 0.1F,
          .norm = &norm,
          .steps = &steps,
          .gradients = with.floats("gradients", size),
          .weights = with.floats("weights", size),
          .first_moments = with.floats("first_moments", size),
          .second_moments = with.floats("second_moments", size, 0.1F, 1),
          .moving_average = with.floats("moving_average", size)};
  cpu_kernels().sum_of_squares({size, op.gradients, &norm, nullptr});
  norm = std::sqrt(norm);
  *with.floats("norm", 1) = static_cast<float>(norm);
  cpu_kernels().adam(op);
  op.gradients = with.floats("muon_gradients", size);
  const Muon muon{op, shape.dtype, with.floats("direction", size)};
  cpu_kernels().muon_momentum(muon);
  cpu_kernels().muon_update(muon);
  cpu_kernels().column_sums({shape, op.weights, shape.width,
                             with.floats("column_sums", shape.width), with.scratch(shape.width)});
}

// Each factor dense along its rows and along its columns, with a bias and added to the result.
void run_gemm(Case& with, const Matrix& shape) {
  constexpr int64_t kDepth = 261;  // more than one block
  const float* const a = with.floats("a", shape.rows * kDepth);
  const float* const b = with.floats("b", kDepth * shape.width);
  const float* const bias = with.floats("bias", shape.width);
  for (int way = 0; const char* name : {"nn", "tn", "nt", "tt"}) {
    const bool adds = way % 3 == 0;
    cpu_kernels().gemm({shape.rows, kDepth, shape.width,
                        way % 2 == 0 ? Strided{a, kDepth, 1} : Strided{a, 1, shape.rows},
                        way / 2 == 0 ? Strided{b, shape.width, 1} : Strided{b, 1, kDepth},
                        with.floats(name, shape.rows * shape.width), shape.width,
                        adds ? nullptr : bias, adds});
    ++way;
  }
}

constexpr std::pair<const char*, void (*)(Case&, const Matrix&)> kCases[] = {
    {"embed", run_embed},
    {"add_norm", run_add_norm},
    {"relu", run_activation<Activation::kRelu>},
    {"gelu", run_activation<Activation::kGelu>},
    {"swish", run_activation<Activation::kSwish>},
    {"heads", run_heads},
    {"student", run_student},
    {"attention", run_attention<kRows, kRows>},
    {"causal_window", run_attention<9, 0>},
    {"logits", run_logits<true>},
    {"spoiled_logits", run_logits<false>},
    {"optimizers", run_optimizers},
    {"gemm", run_gemm},
};

}  // namespace
}  // namespace attend::kernels

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): the test shows it
  using namespace attend::kernels;
  if (argc != 2) return EXIT_FAILURE;
  // Less than a wide vector, whole vectors, and enough for two threads with a ragged end.
  for (const int64_t width : {13, 96, 231}) {
    for (const auto& [name, run] : kCases) {
      Case with(std::filesystem::path(argv[1]) / (name + ("-" + std::to_string(width))));
      run(with, {kRows, width, Dtype::kFloat32});
    }
  }
}
