#include "model/layers/stack.h"

#include <ATen/core/grad_mode.h>
#include <fmt/format.h>

#include "core/base/activity.h"
#include "model/ops/add_norm.h"
#include "model/ops/embed.h"
#include "model/ops/project.h"

namespace attend {

// Returns a guard that switches autograd off unless `is_needed`. Frozen layers below the lowest
// trained tensor need no backward.
static at::AutoGradMode backward_if(bool is_needed) {
  return {is_needed && at::GradMode::is_enabled()};
}

at::Tensor announce_gradients(int64_t offset, const at::Tensor& x, const GradientsReady& ready) {
  if (!ready || !x.requires_grad()) return x;
  return ops::on_backward(x, [ready, offset] { ready(offset); });
}

Stack::Stack(const ModelConfig& model, Parameters& parameters, const Design& design)
    : parameters_(parameters),
      embedding_(design.embedding),
      start_(design.start),
      dropout_site_(parameters.add_dropout_site()) {
  const std::string name = design.side == Side::kSource ? "encoder" : "decoder";
  if (model.positions == Positions::kLearned) {
    learned_positions_ = parameters.add_table(name + ".positions.weight", model.max_positions,
                                              model.max_positions, model.d_model);
  }
  bool needs_backward =
      design.reads_trained_stack || embedding_.is_trained() || learned_positions_.is_trained();
  for (int64_t index = 0; index < design.layers; ++index) {
    const std::string layer_name = fmt::format("{}.layers.{}", name, index);
    Layer& layer = layers_.emplace_back();
    layer.matrices.begin = parameters.next_matrix_offset();
    for (const SublayerKind& kind : design.sublayers) {
      const std::string prefix = fmt::format("{}.{}.", layer_name, kind.name);
      Block& block =
          layer.blocks.emplace_back(kind.make({model, parameters, prefix, design.side, index}));
      if (block.sublayer->needs_output_projection()) {
        block.output = parameters.add_projections(
            prefix, {{"output", model.d_model, /*ends_branch=*/true}}, block.sublayer->width());
      }
      block.norm = parameters.add_layer_norm(prefix + "norm", model.d_model);
      block.dropout_site = parameters.add_dropout_site();
    }
    layer.matrices.end = parameters.next_matrix_offset();
    layer.needs_backward = needs_backward = needs_backward || parameters.trains_any_of(layer_name);
  }
  if (model.norm == NormPlace::kPre)
    final_norm_ = parameters.add_layer_norm(name + ".final_norm", model.d_model);
  // The decoder's output must always require a gradient: Objective takes an output without one to
  // mean validation, and would not train the output head.
  layers_.back().needs_backward |= design.side == Side::kTarget ||
                                   final_norm_.weight.is_trained() || final_norm_.bias.is_trained();
}

at::Tensor Stack::run(LayerContext context, const GradientsReady& ready,
                      DecoderState* state) const {
  parameters_.need_weights(first_offset());
  at::Tensor x = embed(context);
  for (const Layer& layer : layers_) {
    parameters_.need_weights(layer.matrices.end);
    const auto recording = backward_if(layer.needs_backward);
    x = announce_gradients(layer.matrices.begin, x, ready);
    for (const Block& block : layer.blocks) x = block.run(context, x, state);
  }
  if (!final_norm_.weight.defined()) return x;
  const auto recording = backward_if(needs_backward());
  ops::Shared last(x);
  return ops::layer_norm(context.plan, last, final_norm_);
}

// Dropout(Embedding(token) · √d_model + Position).
at::Tensor Stack::embed(const LayerContext& context) const {
  const StackInput& input = context.input;
  ops::PositionTable table{.learned = learned_positions_};
  if (table.learned.defined()) {
    TORCH_CHECK(context.positions <= context.model.max_positions,
                "a sentence exceeds model.max_positions");
  } else {
    table.fixed = context.sinusoids.table(context.positions, input.tokens.device());
  }
  const auto recording = backward_if(embedding_.is_trained() || learned_positions_.is_trained());
  return ops::embed(context.plan.kernels, input.tokens, input.positions, embedding_, table,
                    {input.dropout(context.model.dropout, dropout_site_),
                     input.inner_dropout(input.pass.token_cutoff, dropout_site_)},
                    start_);
}

// LayerNorm(x + Dropout(Sublayer(x))), or with pre-norm x + Dropout(Sublayer(LayerNorm(x))).
at::Tensor Stack::Block::run(LayerContext& context, const at::Tensor& x,
                             DecoderState* state) const {
  activity::tick();  // tells the watchdog that a long forward pass is not a hang
  context.site = dropout_site;
  const auto branch = [&](ops::Shared& from) {
    at::Tensor y =
        state != nullptr ? sublayer->step(context, from, *state) : sublayer->forward(context, from);
    if (output.weight.defined()) y = ops::project(context.plan.kernels, y, output.weight);
    return ops::Branch{y, output.bias, context.input.dropout(context.model.dropout, dropout_site)};
  };
  ops::Shared skip(x);  // read by the branch, and then by the residual connection
  if (context.model.norm == NormPlace::kPost) {
    ops::Branch result = branch(skip);
    return ops::add_norm(context.plan, skip.tensor(), std::move(result), norm);
  }
  ops::Shared normalized(ops::layer_norm(context.plan, skip, norm));
  return ops::add_norm(context.plan, skip.tensor(), branch(normalized), /*norm=*/{});
}

}  // namespace attend
