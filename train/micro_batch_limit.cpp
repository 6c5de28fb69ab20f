#include "train/micro_batch_limit.h"

#include <algorithm>

#include "core/base/files.h"
#include "core/base/json_file.h"
#include "core/base/log.h"
#include "core/device/cores.h"
#include "core/device/memory.h"
#include "core/device/precision.h"
#include "model/fixed_shape.h"
#include "train/corpus_mix.h"
#include "train/pair_cost.h"

namespace attend {
namespace {

constexpr FileFormat kTuningFormat{"attend-tuning", 1};
constexpr const char* kTuningFile = "tuning.json";

// Where to start probing. A CPU needs an estimate first: the system kills a process that takes too
// much rather than refuse it. Its GEMMs gain next to nothing from more than 2,048 rows,
// or in a large model from more than 512.
int64_t first_guess(const Config& config, at::Device device, int64_t ranks_on_host) {
  if (device.is_cuda()) return 32768;
  const ModelConfig& model = config.model;
  const int64_t attention =
      model.heads * 2 * (model.key_size() + model.value_size()) + 2 * model.d_model;
  const int64_t feed_forward = 2 * model.d_ff + 2 * model.d_model;
  const int64_t floats_a_token = model.encoder_layers * (attention + feed_forward) +
                                 model.decoder_layers * (2 * attention + feed_forward);
  const auto bytes_a_token =
      static_cast<int64_t>(sizeof(float) * floats_a_token * config.loss.passes());
  constexpr int64_t kEnoughBytes = 384 << 20;
  return std::clamp<int64_t>(host_memory_bytes() / ranks_on_host / 2 / bytes_a_token, 1,
                             std::clamp<int64_t>(kEnoughBytes / bytes_a_token, 512, 2048));
}

// Memory goes by the tokens, and in reference attention by the sentences times the longest.
PackedBatch worst_batch(int64_t tokens, int64_t longest, const Corpus& corpus) {
  const int64_t mean =
      std::min(corpus.tokens(Side::kSource), corpus.tokens(Side::kTarget)) / corpus.pairs();
  PackedBatch batch;
  batch.source.add(Sentence(longest - 1), 0);
  while (batch.source.size() < tokens) batch.source.add(Sentence(mean), 0);
  batch.target = batch.source;
  return batch;
}

int64_t remembered(const fs::path& file, const Json& conditions) {
  if (format_of(file) != kTuningFormat.name) return 0;
  const Json tuning = read_json_file(file, kTuningFormat);
  return tuning.value("conditions", Json()) == conditions ? tuning.value("micro_batch_tokens", 0)
                                                          : 0;
}

}  // namespace

MicroBatchLimit::MicroBatchLimit(World& world, const Config& config, const Corpus& corpus,
                                 Replica& replica, const std::optional<fs::path>& run_folder)
    : world_(world),
      config_(config),
      corpus_(corpus),
      vocabulary_size_(replica.model().vocabulary_size()),
      run_folder_(run_folder),
      conditions_{{"ranks", world.size()},
                  {"device", describe(replica.model().device())},
                  {"precision", name_of(replica.model().parameters().output.weight.compute_type())},
                  {"reference_kernels", config.runtime.kernels == KernelChoice::kReference},
                  {"cuda_graphs", replica.uses_graphs()},
                  {"batch_tokens", config.data.batch_tokens}},
      longest_(1 + std::max(corpus.longest(Side::kSource), corpus.longest(Side::kTarget))),
      most_needed_(config.data.batch_tokens / world.size() + 2 * longest_) {
  if (config.runtime.micro_batch_tokens) {
    tokens_ = *config.runtime.micro_batch_tokens;
    return;
  }
  if (run_folder) {
    world.on_first_rank([&] { tokens_ = remembered(*run_folder / kTuningFile, conditions_); });
  }
  tokens_ = world.broadcast(tokens_);
  if (tokens_ > 0) return;
  world.together([&] { tokens_ = probe(replica); });
  tokens_ = world.min(tokens_);
  remember();
}

int64_t MicroBatchLimit::probe(Replica& replica) const {
  // Graphs add filler, and their pool grows a little with the shapes.
  const double headroom = replica.uses_graphs() ? 1.25 : 1.125;
  int64_t tokens = first_guess(config_, replica.model().device(), world_.local_size());
  while (tokens > longest_ &&
         !replica.fits(worst_batch(headroom * std::min(tokens, most_needed_), longest_, corpus_))) {
    tokens = std::min(tokens, most_needed_) * 3 / 4;
  }
  return tokens;
}

Loader::Options MicroBatchLimit::loader_options(int64_t first_step) const {
  const DataConfig& data = config_.data;
  return {{static_cast<uint64_t>(data.seed), data.batch_tokens,
           corpus_weights_in(first_step, data, corpus_), data.group_by_length,
           data.both_directions_epochs},
          tokens_,
          world_.rank(),
          world_.size(),
          pair_cost(config_.model, vocabulary_size_)};
}

// A new mix of corpora, or the end of training in both directions, changes the batches' shapes.
std::vector<BatchShape> MicroBatchLimit::fixed_shapes() const {
  const Loader::Options first = loader_options();
  const Loader::Options last = loader_options(/*first_step=*/INT64_MAX);
  const int64_t one_direction_from = config_.data.both_directions_epochs;
  std::vector<BatchShape> sample = Loader::sample_shapes(corpus_, first, /*epoch=*/0);
  if (one_direction_from > 0 || last.plan.corpus_weights != first.plan.corpus_weights) {
    std::ranges::copy(Loader::sample_shapes(corpus_, last, one_direction_from),
                      std::back_inserter(sample));
  }
  return choose_fixed_shapes(sample, {.tokens = std::min(tokens_, config_.data.batch_tokens),
                                      .longest_sentence = longest_,
                                      .length_limit = config_.model.length_limit()});
}

void MicroBatchLimit::capture_graphs(Replica& replica) {
  while (replica.uses_graphs()) {
    bool fitted = false;
    world_.together([&] { fitted = replica.capture_graphs(fixed_shapes()); });
    if (!world_.any(std::array{!fitted})[0]) return;
    shrink();
  }
}

void MicroBatchLimit::shrink() {
  const int64_t failed = std::min(tokens_, most_needed_);
  if (failed == 1) {
    throw JointError(kFailed,
                     "out of memory with one sentence at a time: use a smaller model, "
                     "comm.shard_optimizer=true, or data prepared with a lower --max-length");
  }
  tokens_ = failed / 2;
  log::warn("out of memory at micro-batches of {} tokens. All ranks go on with {}", failed,
            tokens_);
  if (!config_.runtime.micro_batch_tokens) remember();
}

void MicroBatchLimit::remember() const {
  if (!run_folder_) return;
  world_.on_first_rank([&] {
    replace_file(*run_folder_ / kTuningFile,
                 to_text(kTuningFormat.stamp(
                     {{"conditions", conditions_}, {"micro_batch_tokens", tokens_}})));
  });
}

}  // namespace attend
