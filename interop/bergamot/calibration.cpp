#include "interop/bergamot/calibration.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/cat.h>

#include "core/base/random.h"
#include "model/transformer.h"

namespace attend::bergamot {
namespace {

// Pieces are drawn by Zipf's law, since a vocabulary has its commonest pieces early.
PackedSentences random_sources(const Vocabulary& vocabulary) {
  constexpr int kSentences = 128, kLongest = 32;
  TokenIds pieces;
  for (TokenId id = 0; id < vocabulary.size(); ++id) {
    if (!vocabulary.piece(id).starts_with('<')) pieces.push_back(id);  // no byte, and no control
  }
  Random random(1);
  PackedSentences sources;
  for (int sentence = 0; sentence < kSentences; ++sentence) {
    TokenIds tokens(pieces.empty() ? 0 : 1 + sentence % kLongest);
    for (TokenId& token : tokens)
      token = pieces[static_cast<size_t>(std::pow(pieces.size(), random.uniform())) - 1];
    sources.add(tokens, vocabulary.end_id());
  }
  return sources;
}

// Greedy search, for its activations alone.
void translate(const Transformer& model, const PackedSentences& sources, TokenId end_id) {
  DecoderState state = model.start_decoding(Inputs({.source = sources}).source());
  std::vector<Continuation> live;
  live.reserve(sources.sentences());
  for (int32_t sentence = 0; sentence < sources.sentences(); ++sentence)
    live.push_back({sentence, 0, kNoToken});
  while (!live.empty() && state.steps() < sources.longest()) {
    const at::Tensor best = model.logits(model.decode_step(live, state)).argmax(1).to(at::kInt);
    std::vector<Continuation> next;
    for (int32_t row = 0; row < std::ssize(live); ++row) {
      const TokenId token = best.const_data_ptr<TokenId>()[row];
      if (token != end_id) next.push_back({live[row].sentence, row, token});
    }
    live = std::move(next);
  }
}

}  // namespace

std::map<std::string, float> input_ranges(const WholeModel& whole) {
  const at::NoGradGuard no_gradients;
  const ModelConfig& config = whole.config.model;
  Transformer model(config, whole.vocabularies.token_space(config), {kernels::cpu_kernels()});
  Parameters& parameters = model.parameters();
  parameters.allocate(at::kCPU, at::kFloat, /*with_gradients=*/false);
  const std::vector<FlatLayout::Entry>& entries = parameters.layout().entries();
  for (const FlatLayout::Entry& entry : entries) {
    parameters.buffers()
        .weights.narrow(0, entry.offset, entry.elements())
        .copy_(whole.weights.at(entry.name).flatten());
  }

  std::map<std::string, std::vector<at::Tensor>> peaks;  // the largest magnitude of each token
  parameters.buffers().watch_projection = [&](Range matrices, const at::Tensor& input) {
    for (const FlatLayout::Entry& entry : entries) {
      if (entry.offset >= matrices.begin && entry.offset < matrices.end)
        peaks[entry.name].push_back(input.abs().amax(1));
    }
  };
  translate(model, random_sources(whole.vocabularies.source()),
            whole.vocabularies.target().end_id());

  // A rare peak that is cut off costs less than coarser steps for all values would.
  constexpr double kShareOfTokensKeptWhole = 0.999;
  std::map<std::string, float> ranges;
  for (const auto& [name, of_tokens] : peaks) {
    ranges[name] =
        std::max(at::cat(of_tokens).quantile(kShareOfTokensKeptWhole).item<float>(), 1e-6F);
  }
  return ranges;
}

}  // namespace attend::bergamot
