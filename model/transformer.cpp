#include "model/transformer.h"

#include "model/layers/feed_forward.h"
#include "model/layers/ssru.h"

namespace attend {
namespace {

template <class Kind>
std::unique_ptr<Sublayer> make(const SublayerSetup& setup) {
  return std::make_unique<Kind>(setup);
}

// The sub-layer that relates a target token to the earlier ones.
Stack::SublayerKind decoder_kind_of(const ModelConfig& model) {
  if (model.has_ssru()) return {"ssru", make<Ssru>};
  if (model.decoder_kind == kAttentionKind) return {"self_attention", make<SelfAttention>};
  return {"self_attention", [](const SublayerSetup& setup) {
            return DecoderKinds::make("model.decoder_kind", setup.model.decoder_kind, setup);
          }};
}

}  // namespace

Transformer::Transformer(ModelConfig config, TokenSpace tokens, ComputePlan plan,
                         std::vector<std::string> freeze, int64_t ranks)
    : config_(std::move(config)),
      tokens_(std::move(tokens)),
      plan_(std::move(plan)),
      sinusoids_(config_.d_model, config_.positions),
      rotations_(config_.key_size()) {
  parameters_.lay_out([this] { build(); }, std::move(freeze), ranks);
}

// The paper's Figure 1. First the embeddings and the output head, which by default share one table,
// then the encoder (the figure's left half) and the decoder (its right half).
void Transformer::build() {
  const auto padded = [&](Side side) { return round_up(tokens_.sizes[side], kTableTile); };
  const auto table = [&](const char* name, Side side) {
    return parameters_.add_table(name, tokens_.sizes[side], padded(side), config_.d_model);
  };
  target_embedding_ = table("embedding.weight", Side::kTarget);
  const Parameter source_embedding = config_.has_source_table()
                                         ? table("encoder.embedding.weight", Side::kSource)
                                         : target_embedding_;
  head_ = {{config_.has_output_table() ? table("output.weight", Side::kTarget) : target_embedding_},
           tokens_.sizes.target,
           tokens_.classes};
  if (config_.output_bias) {
    head_.projection.bias = parameters_.add_vector(kOutputBias, head_.size, padded(Side::kTarget));
  }

  encoder_ =
      std::make_unique<Stack>(config_, parameters_,
                              Stack::Design{.side = Side::kSource,
                                            .embedding = source_embedding,
                                            .layers = config_.encoder_layers,
                                            .sublayers = {{"self_attention", make<SelfAttention>},
                                                          {"feed_forward", make<FeedForward>}}});

  source_projections_ = std::make_unique<SourceProjections>(config_, parameters_);
  decoder_ =
      std::make_unique<Stack>(config_, parameters_,
                              Stack::Design{.side = Side::kTarget,
                                            .embedding = target_embedding_,
                                            .start = tokens_.start,
                                            .layers = config_.decoder_layers,
                                            .sublayers = {decoder_kind_of(config_),
                                                          {"cross_attention", make<CrossAttention>},
                                                          {"feed_forward", make<FeedForward>}},
                                            .reads_trained_stack = encoder_->needs_backward()});
}

ForwardResult Transformer::forward(const Inputs& inputs, const GradientsReady& ready,
                                   Pass pass) const {
  StackInput source = inputs.source();
  StackInput target = inputs.decoder_input();
  source.pass = target.pass = pass;
  LayerContext encoder_context = context_for(source, source.spans.longest);
  LayerContext decoder_context = context_for(target, target.spans.longest);
  ForwardResult result;
  if (pass.keeps_attention_weights) {
    encoder_context.attention_weights = decoder_context.attention_weights =
        &result.attention_weights;
  }

  result.encoder_output = encoder_->run(encoder_context, ready);
  const std::vector keys_values = source_keys_values(encoder_context, result.encoder_output);
  decoder_context.alignment = &result.alignment;
  decoder_context.source = source.spans;
  decoder_context.source_keys_values = keys_values;
  result.hidden =
      announce_gradients(parameters_.layout().size(), decoder_->run(decoder_context, ready), ready);
  return result;
}

DecoderState Transformer::start_decoding(const StackInput& source) const {
  parameters_.need_weights(parameters_.layout().size());
  const LayerContext context = context_for(source, source.spans.longest);
  return {source.spans, source_keys_values(context, encoder_->run(context, /*ready=*/{}))};
}

at::Tensor Transformer::decode_step(std::span<const Continuation> hypotheses,
                                    DecoderState& state) const {
  const StackInput last_tokens = state.advance(hypotheses);
  LayerContext context = context_for(last_tokens, state.steps());
  context.source = state.source();
  context.source_keys_values = state.source_keys_values();
  return decoder_->run(context, /*ready=*/{}, &state);
}

LayerContext Transformer::context_for(const StackInput& input, int64_t positions) const {
  return {config_, plan_, input, positions, sinusoids_, rotations_};
}

std::vector<ops::Projected> Transformer::source_keys_values(
    const LayerContext& context, const at::Tensor& encoder_output) const {
  parameters_.need_weights(decoder_->first_offset());
  return source_projections_->project(context, encoder_output);
}

}  // namespace attend
