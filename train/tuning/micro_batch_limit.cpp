#include "train/tuning/micro_batch_limit.h"

#include <algorithm>

#include "core/base/files.h"
#include "core/base/json_file.h"
#include "core/base/log.h"
#include "core/device/cores.h"
#include "core/device/memory.h"
#include "core/device/precision.h"
#include "model/fixed_shape.h"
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
  const int64_t feed_forward =
      2 * std::max(model.d_ff, model.d_ff_of(Side::kTarget)) + 2 * model.d_model;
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
  batch.source.add(TokenIds(longest - 1), 0);
  while (batch.source.size() < tokens) batch.source.add(TokenIds(mean), 0);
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

MicroBatchLimit::MicroBatchLimit(World& world, const Config& config, const Dataset& data,
                                 Replica& replica, const std::optional<fs::path>& run_folder)
    : world_(world),
      config_(config),
      data_(data),
      run_folder_(run_folder),
      conditions_{{"ranks", world.size()},
                  {"device", describe(replica.model().device())},
                  {"precision", name_of(replica.model().plan().dtype)},
                  {"reference_kernels", config.runtime.kernels == KernelChoice::kReference},
                  {"cuda_graphs", replica.uses_graphs()},
                  {"batch_tokens", config.data.batch_tokens}},
      longest_(ExampleStream::longest_sentence(data.training(), config.data,
                                               config.model.length_limit())),
      most_needed_(config.data.max_length_growth() * config.data.batch_tokens / world.size() +
                   2 * longest_) {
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
  while (tokens > longest_ && !replica.fits(worst_batch(headroom * std::min(tokens, most_needed_),
                                                        longest_, data_.training()))) {
    tokens = std::min(tokens, most_needed_) * 3 / 4;
  }
  return tokens;
}

Loader::Options MicroBatchLimit::loader_options() const {
  return {.data = config_.data,
          .micro_batch_tokens = tokens_,
          .rank = world_.rank(),
          .ranks = world_.size(),
          .cost = pair_cost(config_.model, data_.vocabularies().target().size()),
          .length_limit = config_.model.length_limit(),
          .has_links = config_.loss.guided_alignment > 0,
          .bitwise_or = std::bind_front(&World::bitwise_or, &world_)};
}

// A new mix of corpora, or the end of training in both directions, changes the batches' shapes.
std::vector<BatchShape> MicroBatchLimit::fixed_shapes() const {
  const DataConfig& data = config_.data;
  std::vector<BatchShape> sample =
      Loader::sample_shapes(data_, loader_options(), /*epoch=*/0, /*step=*/1);
  if (data.both_directions_epochs > 0 || data.reweight_step > 0) {
    std::ranges::copy(Loader::sample_shapes(data_, loader_options(), data.both_directions_epochs,
                                            /*step=*/INT64_MAX),
                      std::back_inserter(sample));
  }
  return choose_fixed_shapes(
      sample, {.tokens = std::min(tokens_, data.max_length_growth() * data.batch_tokens),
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
