#include "model/plan/op_checks.h"

#include <ATen/core/Tensor.h>

#include <array>
#include <cmath>

#include "model/ops/add_norm.h"
#include "model/ops/attention.h"
#include "model/plan/op_runs/op_runs.h"

namespace attend {
namespace {

using at::Tensor;
using kernels::Kernels;

// Attention over the source has no window, so it takes every path that self-attention does.
template <ops::AttentionPath kPath>
bool takes_path(const Kernels& kernels, const OpTestCase& test) {
  ops::AttentionKind kind = ops::self_attention_of(test.model, test.dtype);
  kind.window = 0;
  return why_not(kPath, kernels, kind) == nullptr;
}

// The check of the op that uses these members of Kernels.
template <auto... kMembers>
constexpr OpCheck check_of(std::string_view name, decltype(OpCheck::run) run,
                           bool is_for_training_only = false) {
  return {name, run,
          [](const Kernels& set, const OpTestCase&) {
            return (static_cast<bool>(set.*kMembers) || ...);
          },
          [](Kernels& set) { ((set.*kMembers = {}), ...); }, is_for_training_only};
}

}  // namespace

PackedBatch random_batch(Random& random, int64_t sentences, int64_t longest,
                         int64_t vocabulary_size) {
  PackedBatch batch{.first_source_token = static_cast<int64_t>(random.below(1000)),
                    .first_target_token = static_cast<int64_t>(random.below(1000))};
  for (int64_t i = 0; i < sentences; ++i) {
    for (PackedSentences* side : {&batch.source, &batch.target}) {
      TokenIds words(i == 0 ? 0 : random.below(longest));
      for (TokenId& word : words) word = random.below(vocabulary_size);
      side->add(words, /*end=*/0);
    }
  }
  return batch;
}

double largest_difference(std::span<const Tensor> found, std::span<const Tensor> expected) {
  constexpr double kFloor = 0.1;  // some gradients are truly zero, among inputs of about 1
  double largest = 0;
  for (size_t i = 0; i < expected.size(); ++i) {
    const Tensor right = expected[i].detach().to(at::kFloat);
    const double error = found[i].detach().sub(right).abs_().max().item<double>() /
                         std::max(right.abs().max().item<double>(), kFloor);
    largest = std::isnan(error) ? INFINITY : std::max(largest, error);
  }
  return largest;
}

double OpCheck::difference(const Kernels& kernels, const OpTestCase& test) const {
  return largest_difference(run(kernels, test), run(Kernels{}, test));
}

std::span<const OpCheck> all_op_checks() {
  using namespace op_runs;
  using enum ops::AttentionPath;
  constexpr bool kTraining = true;
  static constexpr std::array checks{
      // First, since the later ops rely on the column sums that it checks.
      check_of<&Kernels::gemm, &Kernels::column_sums>("project", run_project),
      check_of<&Kernels::embed>("embed", run_embed),
      check_of<&Kernels::move_rows>("move_rows", run_move_rows, kTraining),
      OpCheck{"add_norm", run_add_norm,
              [](const Kernels& set, const OpTestCase& test) {
                return ops::fuses_add_norm(set, test.model.d_model);
              },
              [](Kernels& set) { set.add_norm.reset(); }},
      check_of<&Kernels::bias_activation>("bias_activation", run_bias_activation),
      check_of<&Kernels::relu_in_gemm>("relu_in_gemm", run_relu_in_gemm),
      OpCheck{"rotary", run_rotary,
              [](const Kernels& set, const OpTestCase& test) {
                return set.rotary && test.model.rotary;
              },
              [](Kernels& set) { set.rotary = nullptr; }},
      OpCheck{"head_norm", run_head_norm,
              [](const Kernels& set, const OpTestCase& test) {
                return set.head_norm && test.model.qk_norm != QkNorm::kOff;
              },
              [](Kernels& set) { set.head_norm.reset(); }},
      OpCheck{"ssru", run_ssru,
              [](const Kernels& set, const OpTestCase& test) {
                return set.ssru && test.model.has_ssru();
              },
              [](Kernels& set) { set.ssru.reset(); }},
      OpCheck{"attention", run_own_attention, takes_path<kFused>,
              [](Kernels& set) { set.attention.reset(); }},
      OpCheck{"library_attention", run_library_attention, takes_path<kLibrary>,
              [](Kernels& set) { set.library_attention = false; }},
      check_of<&Kernels::cached_attention>("cached_attention", run_cached_attention),
      check_of<&Kernels::cross_entropy, &Kernels::totals>("output_loss", run_output_loss,
                                                          kTraining),
      check_of<&Kernels::consistency>("consistency", run_consistency, kTraining),
      check_of<&Kernels::listed_logits>("listed_logits", run_listed_logits),
      check_of<&Kernels::top_tokens>("top_tokens", run_top_tokens),
      check_of<&Kernels::adam, &Kernels::sum_of_squares, &Kernels::norm_and_count>("adam", run_adam,
                                                                                   kTraining),
      OpCheck{"loss_scale", run_loss_scale,
              [](const Kernels& set, const OpTestCase& test) {
                return set.update_loss_scale && test.dtype == at::kHalf;
              },
              [](Kernels& set) { set.update_loss_scale = nullptr; }, kTraining},
      check_of<&Kernels::muon_momentum, &Kernels::muon_update>("muon", run_muon, kTraining),
  };
  return checks;
}

}  // namespace attend
