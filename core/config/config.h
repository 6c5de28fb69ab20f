#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// Every setting, typed, with the paper's base model as the default. core/config/settings.cpp gives
// each its key, its range and its description.
#include "core/config/noise_config.h"
#include "core/side.h"

namespace attend {

enum class Positions { kSinusoidal, kLearned, kMarian, kFairseq, kNone };
enum class TiedEmbeddings { kAll, kTarget, kInputs, kNone };
enum class NormPlace { kPost, kPre };
enum class QkNorm { kOff, kAll, kSelfAttention };
enum class Deploy { kCtranslate2, kTransformers, kMarian, kBergamot, kNone };
enum class Activation { kRelu, kGelu, kSwish };
enum class PadToken { kNone, kUnused, kStart };
enum class LrSchedule { kInverseSqrt, kLinear, kCosine, kConstant };
enum class OptimizerChoice { kAdam, kMuon };
enum class MuonIterations { kFive, kThree };
enum class SampledSides { kBoth, kSource };
enum class TokenizerChoice { kAuto, k13a, kZh, kChar, kIntl };
enum class BestBy { kNll, kBleu, kChrf };
enum class DeviceChoice { kAuto, kCuda, kCpu };
enum class Precision { kAuto, kFp32, kBf16, kFp16, kTf32, kFastest };
enum class KernelChoice { kAuto, kFused, kReference };
enum class AttentionChoice { kAuto, kAttend, kLibrary };
enum class Backend { kAuto, kNccl, kMpi };
enum class WireFormat { kFp32, kBf16 };

// The default of model.decoder_kind: self-attention, as in the paper.
inline constexpr const char* kAttentionKind = "attention";
inline constexpr const char* kSsruKind = "ssru";

// The 8-bit GEMMs of train.deploy=bergamot need widths that are multiples of this.
inline constexpr int64_t kBergamotTile = 64;

// Names, each with a number, as in train.extra_losses=z_loss:0.001.
using NamedNumbers = std::vector<std::pair<std::string, double>>;

struct ModelConfig {
  int64_t encoder_layers = 6;
  int64_t decoder_layers = 6;
  int64_t d_model = 512;
  int64_t d_ff = 2048;
  std::optional<int64_t> decoder_d_ff;
  int64_t heads = 8;
  std::optional<int64_t> d_k;
  std::optional<int64_t> d_v;
  double dropout = 0.1;
  double attention_dropout = 0;
  double activation_dropout = 0;
  Positions positions = Positions::kSinusoidal;
  int64_t max_positions = 1024;
  bool rotary = false;
  QkNorm qk_norm = QkNorm::kOff;
  NormPlace norm = NormPlace::kPost;
  Activation activation = Activation::kRelu;
  int64_t attention_window = 0;
  TiedEmbeddings tied_embeddings = TiedEmbeddings::kAll;
  bool output_bias = false;
  PadToken pad_token = PadToken::kNone;
  std::optional<int64_t> start_token;
  std::optional<int64_t> target_pieces;
  std::string decoder_kind = kAttentionKind;

  bool has_ssru() const { return decoder_kind == kSsruKind; }
  // Whether the encoder has an embedding table of its own, apart from the decoder's.
  bool has_source_table() const {
    return tied_embeddings == TiedEmbeddings::kTarget || tied_embeddings == TiedEmbeddings::kNone;
  }
  // Whether the output projection has a table of its own, apart from the decoder's embeddings.
  bool has_output_table() const {
    return tied_embeddings == TiedEmbeddings::kInputs || tied_embeddings == TiedEmbeddings::kNone;
  }
  // Whether the position encodings are Marian's or fairseq's variant of the paper's sinusoids.
  bool has_imported_sinusoids() const {
    return positions == Positions::kMarian || positions == Positions::kFairseq;
  }
  // The inner width of the feed-forward blocks of the stack that reads `side`.
  int64_t d_ff_of(Side side) const {
    return side == Side::kSource ? d_ff : decoder_d_ff.value_or(d_ff);
  }
  int64_t key_size() const { return d_k.value_or(d_model / heads); }
  int64_t value_size() const { return d_v.value_or(d_model / heads); }
  // The most tokens that a sentence may have, with its </s>. Sinusoids set no limit.
  int64_t length_limit() const {
    return positions == Positions::kLearned ? max_positions : INT32_MAX;
  }
};

// What train.best_on may be, beside the name of a validation set.
inline constexpr const char* kFirstSet = "first";
inline constexpr const char* kMeanOfSets = "mean";

// When a run ends.
struct StoppingConfig {
  int64_t steps = 100'000;
  int64_t epochs = 0;
  double minutes = 0;  // a timed run replaces this with `steps` once it knows its pace
  int64_t patience = 0;
  double divergence_ratio = 1.5;
};

// Which pairs each step holds.
struct DataConfig {
  int64_t seed = 1;  // of the pairs' order, the initial weights and dropout
  int64_t batch_tokens = 25'000;
  bool group_by_length = false;
  std::vector<double> corpus_weights;
  double corpus_temperature = 1;
  int64_t reweight_step = 0;
  std::vector<double> reweight_to;
  double reweight_temperature = 1;
  int64_t both_directions_epochs = 0;
  double subword_dropout = 0;
  SampledSides subword_dropout_on = SampledSides::kBoth;
  NoiseConfig noise;
  NamedNumbers extra_transforms;

  // The factor by which transforms may lengthen sentences: no transformed sentence is longer than
  // this times the longest stored sentence.
  int64_t max_length_growth() const {
    return subword_dropout == 0 && !noise.is_on() && extra_transforms.empty() ? 1 : 2;
  }
  // Whether that step, counted from 1, mixes corpora by reweight_to and reweight_temperature.
  bool is_reweighted_in(int64_t step) const { return reweight_step > 0 && step > reweight_step; }
};

// The update rule and its learning rate.
struct OptimizerConfig {
  OptimizerChoice kind = OptimizerChoice::kAdam;  // the key is train.optimizer
  int64_t warmup_steps = 4000;
  LrSchedule schedule = LrSchedule::kInverseSqrt;
  double decay_share = 1;
  double cooldown_share = 0;
  std::optional<double> lr_scale;
  std::optional<double> peak_lr;
  double embedding_lr_scale = 1;
  double branch_init_scale = 1;
  std::vector<std::string> freeze;
  double muon_momentum = 0.95;
  MuonIterations muon_iterations = MuonIterations::kFive;
  double adam_beta1 = 0.9;
  double adam_beta2 = 0.98;
  double adam_epsilon = 1e-9;
  double clip_norm = 0;
  double weight_decay = 0;
  double weight_decay_epochs = 0;
  double moving_average = 0;  // the decay of an EMA of the weights; 0 keeps no EMA

  bool decays_to_zero() const {
    return schedule == LrSchedule::kLinear || schedule == LrSchedule::kCosine;
  }
};

// What training minimizes.
struct LossConfig {
  double label_smoothing = 0.1;
  double consistency = 0;
  double token_cutoff = 0.05;
  double guided_alignment = 0;
  NamedNumbers extra_losses;
  int64_t sampled_softmax = 0;      // pieces that are drawn beside a step's targets; 0 is all
  double full_softmax_share = 0.1;  // the end of the run, in which the softmax is not sampled

  // How often forward and backward run over each micro-batch.
  int64_t passes() const { return consistency > 0 ? 2 : 1; }
};

struct ValidationConfig {
  int64_t valid_every = 1500;
  int64_t valid_beam = 1;
  TokenizerChoice valid_tokenize = TokenizerChoice::kAuto;
  bool valid_moving_average = false;
  BestBy best_by = BestBy::kNll;
  std::string best_on = kFirstSet;
  bool tune_length_penalty = false;
};

// How the hardware is used. Translating needs only this part of a Config.
struct RuntimeConfig {
  DeviceChoice device = DeviceChoice::kAuto;
  std::optional<int64_t> cpu_workers = 1;
  std::optional<int64_t> threads;
  Precision precision = Precision::kAuto;
  KernelChoice kernels = KernelChoice::kAuto;
  AttentionChoice attention = AttentionChoice::kAuto;
  bool cuda_graphs = true;
  bool deterministic = false;
  std::optional<int64_t> micro_batch_tokens;
  double time_limit_minutes = 0;
  int64_t log_every = 100;
  Deploy deploy = Deploy::kCtranslate2;
  bool shortlist = false;
};

struct CommConfig {
  Backend backend = Backend::kAuto;
  double timeout_seconds = 600;
  double bucket_megabytes = 25;
  WireFormat wire = WireFormat::kFp32;
  bool shard_optimizer = false;

  int64_t bucket_floats() const {
    return static_cast<int64_t>(bucket_megabytes * (1 << 20) / sizeof(float));
  }
};

struct CheckpointConfig {
  int64_t every_steps = 1500;
  int64_t every_epochs = 0;
  int64_t first_step = 0;
  int64_t keep = 5;
  int64_t keep_best = 0;
  double every_minutes = 30;
  bool background = true;
};

// The keys of all parts from `stopping` to `runtime` begin with "train.".
struct Config {
  ModelConfig model;
  StoppingConfig stopping;
  DataConfig data;
  OptimizerConfig optimizer;
  LossConfig loss;
  ValidationConfig validation;
  RuntimeConfig runtime;
  CommConfig comm;
  CheckpointConfig checkpoint;
};

std::string_view name_of(BestBy metric);  // as settings and metrics have it

// Throws an InputError if settings that are each in range do not fit together.
void check(const Config& config);

// What changing a setting in the middle of a run would do. core/config/settings.cpp declares each
// setting's effect, which decides whether a resume allows the change.
enum class Effect {
  kShape,       // the stored weights would not fit: refused
  kDataOrder,   // the pairs that were already seen would be others: refused
  kLoss,        // the training loss jumps, which must not be taken for divergence
  kValidation,  // earlier validations no longer count
  kNone,
};

struct SettingChange {
  std::string key, before, after;
};
// Every setting whose value is written differently in the two configs.
std::vector<SettingChange> changes_between(Config before, Config after);

// A line such as "model.d_ff is 256, not 512" for each setting with that effect in which `found`
// differs from `expected`. Two ways to write one value, such as a d_k of auto and of 64, are equal.
std::vector<std::string> differences(Effect effect, Config found, Config expected);

// Returns `model` with every Effect::kShape setting, such as layers and widths, taken from `other`.
// The dropout rates stay those of `model`.
ModelConfig with_shape_of(const ModelConfig& model, const ModelConfig& other);

}  // namespace attend
