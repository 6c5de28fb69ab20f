#include "core/config/settings.h"

#include "core/config/setting_kinds.h"

namespace attend {
namespace {

using namespace setting_kinds;

constexpr int64_t kBillion = 1'000'000'000;

using enum Effect;

struct SettingList {
  std::vector<Setting> all;

  void operator()(Effect effect, std::vector<Setting> settings) {
    for (Setting& setting : settings) all.emplace_back(std::move(setting)).effect = effect;
  }
};

void add_model_settings(ModelConfig& model, SettingList& add) {
  add(kShape,
      {
          number("model.encoder_layers", model.encoder_layers, 1, 1000, "Layers in the encoder"),
          number("model.decoder_layers", model.decoder_layers, 1, 1000, "Layers in the decoder"),
          number("model.d_model", model.d_model, 2, 16384, "Width of embeddings and layer outputs"),
          number("model.d_ff", model.d_ff, 1, 131072, "Inner width of the feed-forward blocks"),
          number("model.decoder_d_ff", model.decoder_d_ff, 1, 131072,
                 "That width in the decoder alone; auto is model.d_ff"),
          number("model.heads", model.heads, 1, 1024, "Attention heads"),
          number("model.d_k", model.d_k, 1, 4096, "Size of a head's keys; auto is d_model / heads"),
          number("model.d_v", model.d_v, 1, 4096,
                 "Size of a head's values; auto is d_model / heads"),
          choice("model.positions", model.positions,
                 {"sinusoidal", "learned", "marian", "fairseq", "none"},
                 "Added to the embeddings; marian and fairseq are those programs' sinusoids, and "
                 "none needs model.rotary"),
          number("model.max_positions", model.max_positions, 2, 1'000'000,
                 "Rows of the learned position table; sinusoids need none"),
          flag("model.rotary", model.rotary,
               "Self-attention also rotates queries and keys by their position (RoPE)"),
          flag("model.qk_norm", model.qk_norm,
               "Attention scales each head's queries and keys to a root mean square of 1; with "
               "self, only self-attention does",
               {"false", "true", "self"}),
          choice("model.norm", model.norm, {"post", "pre"},
                 "LayerNorm after or before each sub-layer"),
          choice("model.activation", model.activation, {"relu", "gelu", "swish"},
                 "In the feed-forward blocks"),
          number("model.attention_window", model.attention_window, 0, 1'000'000,
                 "In self-attention a token sees those at most this far away; 0 is all"),
          name("model.decoder_kind", model.decoder_kind,
               "attention, ssru, or a kind that was added to this build",
               "What relates a target token to the earlier ones"),
          choice(
              "model.tied_embeddings", model.tied_embeddings, {"all", "target", "inputs", "none"},
              "Which share a table: target is the decoder's input and output, inputs both inputs"),
          flag("model.output_bias", model.output_bias, "Add a learned bias to the logits"),
          choice(
              "model.pad_token", model.pad_token, {"none", "unused", "start"},
              "Set by import: the last piece is a pad, and with start the decoder's first input"),
          number("model.start_token", model.start_token, 0, 999'999,
                 "The id that the decoder starts from; auto is a zero vector"),
      });
  add(kNone,
      {number("model.target_pieces", model.target_pieces, 2, 1'000'000,
              "In models that earlier releases imported: the size of the target's vocabulary")});
  add(kLoss, {
                 number("model.dropout", model.dropout, 0, 0.99,
                        "On sub-layer outputs and embedding sums"),
                 number("model.attention_dropout", model.attention_dropout, 0, 0.99,
                        "On attention weights"),
                 number("model.activation_dropout", model.activation_dropout, 0, 0.99,
                        "After the activation in the feed-forward blocks"),
             });
}

void add_data_settings(StoppingConfig& stopping, DataConfig& data, SettingList& add) {
  add(kNone,
      {
          number("train.steps", stopping.steps, 0, kBillion, "Steps to train for; 0 is no limit"),
          number("train.epochs", stopping.epochs, 0, kBillion,
                 "Passes over the data; 0 is no limit"),
          number(
              "train.minutes", stopping.minutes, 0, 1e6,
              "Train for this long, in the place of train.steps and train.epochs; 0 goes by those"),
          number("train.patience", stopping.patience, 0, kBillion,
                 "End after so many validations in a row without a new best; 0 is never"),
          number("train.divergence_ratio", stopping.divergence_ratio, 0, 1e6,
                 "A training loss of this times its lowest counts as blown up; 0 is never"),
          number("train.batch_tokens", data.batch_tokens, 1, kBillion,
                 "Most source or target tokens in a step, over all ranks"),
      });
  add(kDataOrder,
      {
          number("train.seed", data.seed, 0, 4'294'967'295,
                 "For initial weights, order and dropout"),
          flag("train.group_by_length", data.group_by_length,
               "Fill each step with pairs of like length, as the paper does"),
          numbers("train.corpus_weights", data.corpus_weights, 1000,
                  "How often an epoch holds each training corpus; auto is once"),
          number("train.corpus_temperature", data.corpus_temperature, 1, 1000,
                 "Above 1, smaller corpora are repeated: shares go with size^(1 / temperature)"),
          number("train.reweight_step", data.reweight_step, 0, kBillion,
                 "After this step a new epoch begins, mixed by the next two; 0 is never"),
          numbers("train.reweight_to", data.reweight_to, 1000, "train.corpus_weights from then on"),
          number("train.reweight_temperature", data.reweight_temperature, 1, 1000,
                 "train.corpus_temperature from then on"),
          number("train.both_directions_epochs", data.both_directions_epochs, 0, kBillion,
                 "In so many first epochs, half of the pairs go from target to source"),
      });
  add(kLoss, {
                 number("train.subword_dropout", data.subword_dropout, 0, 0.99,
                        "Split each sentence anew in each epoch, leaving out this share of BPE's "
                        "merges; 0 is never"),
                 choice("train.subword_dropout_on", data.subword_dropout_on, {"both", "source"},
                        "The sides that are split anew"),
                 number("train.noise", data.noise.scale, 0, 10,
                        "Factor on the usual rate of each noise.* that is auto; 0 is no noise"),
                 named_numbers("train.extra_transforms", data.extra_transforms,
                               "Transforms that were added to this build, each with its rate"),
             });
}

void add_method_settings(OptimizerConfig& optimizer, LossConfig& loss, SettingList& add) {
  add(kNone,
      {
          choice("train.optimizer", optimizer.kind, {"adam", "muon"},
                 "muon orthogonalizes the updates of the layers' matrices, and leaves the rest to "
                 "Adam"),
          number("train.warmup_steps", optimizer.warmup_steps, 1, kBillion,
                 "Steps over which the learning rate rises"),
          choice("train.schedule", optimizer.schedule,
                 {"inverse_sqrt", "linear", "cosine", "constant"},
                 "The learning rate after warm-up; linear and cosine reach zero as the run ends"),
          number("train.decay_share", optimizer.decay_share, 0, 1,
                 "Linear and cosine fall over this last share of the run, and are flat before"),
          number("train.cooldown_share", optimizer.cooldown_share, 0, 1,
                 "The rate of any schedule is multiplied by a line that falls to zero over this "
                 "last share of the run"),
          number("train.lr_scale", optimizer.lr_scale, 0, 1000,
                 "Factor on the paper's learning rate; auto is 1"),
          number("train.peak_lr", optimizer.peak_lr, 0, 10,
                 "Learning rate at the end of warm-up, instead of lr_scale"),
          number("train.embedding_lr_scale", optimizer.embedding_lr_scale, 0, 1000,
                 "Factor on the learning rate of the embeddings and the output bias"),
          number("train.branch_init_scale", optimizer.branch_init_scale, 0, 100,
                 "Factor on the first weights of each sub-layer's last matrix; a small one helps "
                 "post-norm"),
          names_of_parts(
              "train.freeze", optimizer.freeze,
              "Parts that are not trained, by how their tensors' names begin; * is anything"),
          number("train.muon_momentum", optimizer.muon_momentum, 0, 0.99999,
                 "Decay of Muon's momentum"),
          choice("train.muon_iterations", optimizer.muon_iterations, {"5", "3"},
                 "Newton-Schulz iterations; 3 are quicker, and do for a narrow model"),
          number("train.adam_beta1", optimizer.adam_beta1, 0, 0.99999,
                 "Decay of Adam's first moment"),
          number("train.adam_beta2", optimizer.adam_beta2, 0, 0.99999,
                 "Decay of Adam's second moment"),
          number("train.adam_epsilon", optimizer.adam_epsilon, 1e-30, 1,
                 "Added to Adam's denominator"),
          number("train.clip_norm", optimizer.clip_norm, 0, 1e9,
                 "Scale a larger gradient down to this norm; 0 is never"),
          number("train.weight_decay", optimizer.weight_decay, 0, 100,
                 "Each step shrinks all weights by this times the learning rate"),
          number("train.weight_decay_epochs", optimizer.weight_decay_epochs, 0, 1e6,
                 "Lower the weight decay until its timescale is at least this many epochs"),
          number("train.moving_average", optimizer.moving_average, 0, 0.999999,
                 "Decay of a moving average of the weights; 0 keeps none"),
      });
  add(kLoss,
      {
          number("train.label_smoothing", loss.label_smoothing, 0, 0.99,
                 "Probability spread over the wrong tokens"),
          number("train.sampled_softmax", loss.sampled_softmax, 0, 1'000'000,
                 "Score each token against the step's targets and this many random pieces; 0 is "
                 "against all"),
          number("train.full_softmax_share", loss.full_softmax_share, 0, 1,
                 "This last share of a run with a sampled softmax scores against all pieces"),
          number("train.guided_alignment", loss.guided_alignment, 0, 100,
                 "Weight of the loss that teaches one attention head word alignments; 0 is none"),
          named_numbers("train.extra_losses", loss.extra_losses,
                        "Loss terms that were added to this build, each with its weight"),
          number("train.consistency", loss.consistency, 0, 100,
                 "Weight of the KL divergence from a second, noisier pass (SimCut); 0 is one pass"),
          number("train.token_cutoff", loss.token_cutoff, 0, 0.99,
                 "The share of token embeddings that the second pass sets to zero"),
      });
}

void add_validation_settings(ValidationConfig& validation, SettingList& add) {
  add(kNone,
      {
          number("train.valid_every", validation.valid_every, 0, kBillion,
                 "Steps between validations, with one at the end; 0 is none at all"),
          name("train.best_on", validation.best_on, "first, mean, or the name of a validation set",
               "On which validation set, or on the mean of all"),
          flag("train.tune_length_penalty", validation.tune_length_penalty,
               "As the run ends, find the best length penalty on the validation set, and store it "
               "in the model"),
      });
  add(kValidation,
      {
          choice("train.best_by", validation.best_by, {"nll", "bleu", "chrf"},
                 "What makes a validation the best, for patience, keep_best and average --best"),
          number("train.valid_beam", validation.valid_beam, 0, 100,
                 "Beam for validation BLEU and chrF; 0 reports the loss only"),
          choice("train.valid_tokenize", validation.valid_tokenize,
                 {"auto", "13a", "zh", "char", "intl"},
                 "The tokenizer of validation BLEU; auto goes by the references' script"),
          flag("train.valid_moving_average", validation.valid_moving_average,
               "Validate the moving average, and not the weights themselves"),
      });
}

void add_running_settings(RuntimeConfig& runtime, CommConfig& comm, CheckpointConfig& checkpoint,
                          SettingList& add) {
  add(kNone,
      {
          choice("train.device", runtime.device, {"auto", "cuda", "cpu"}, "auto takes GPUs if any"),
          number("train.cpu_workers", runtime.cpu_workers, 1, 4096,
                 "Ranks to start on a CPU if --workers is not given; auto is one a core, up to 8"),
          number("train.threads", runtime.threads, 1, 4096,
                 "Threads a rank; auto is one a core it has, within the job's limits"),
          choice(
              "train.precision", runtime.precision,
              {"auto", "fp32", "bf16", "fp16", "tf32", "fastest"},
              "auto is bf16 on GPUs that have it and fp16 on the others; fastest is also bf16 on "
              "such CPUs; tf32 is fp32 on tensor cores"),
          choice("train.kernels", runtime.kernels, {"auto", "fused", "reference"},
                 "attend's fused kernels, or their references in plain LibTorch calls"),
          choice(
              "train.attention", runtime.attention, {"auto", "attend", "library"},
              "On a GPU, whose attention where both apply; auto times them and takes the faster"),
          flag("train.cuda_graphs", runtime.cuda_graphs,
               "On a GPU, replay each micro-batch as CUDA graphs"),
          flag("train.deterministic", runtime.deterministic,
               "On a GPU, give the same bits every time, more slowly; a CPU always does"),
          number("train.micro_batch_tokens", runtime.micro_batch_tokens, 1, 1'000'000,
                 "Most source or target tokens that a rank holds at once"),
          number("train.time_limit_minutes", runtime.time_limit_minutes, 0, 1e7,
                 "Save and exit 75 after this long; 0 is never"),
          number("train.log_every", runtime.log_every, 1, kBillion, "Steps between reports"),
          choice(
              "train.deploy", runtime.deploy,
              {"ctranslate2", "transformers", "marian", "bergamot", "none"},
              "The program that is to run the model; the recipe auto keeps to what that can run"),
          flag("train.shortlist", runtime.shortlist,
               "Give the model a lexical shortlist, from the data's word alignments"),
      });
  add(kNone, {
                 choice("comm.backend", comm.backend, {"auto", "nccl", "mpi"},
                        "For gradients; auto is NCCL on GPUs"),
                 number("comm.timeout_seconds", comm.timeout_seconds, 1, 1e6,
                        "A rank that is silent or stuck for this long ends the job"),
                 number("comm.bucket_megabytes", comm.bucket_megabytes, 0.001, 4096,
                        "Gradients are sent in buckets of this size"),
                 choice("comm.wire", comm.wire, {"fp32", "bf16"},
                        "Gradients are sent and summed in this type"),
                 flag("comm.shard_optimizer", comm.shard_optimizer,
                      "Each rank keeps and runs the optimizer for a share of the weights"),
             });
  add(kNone, {
                 number("checkpoint.every_steps", checkpoint.every_steps, 0, kBillion,
                        "Steps between scheduled checkpoints; 0 is never"),
                 number("checkpoint.every_epochs", checkpoint.every_epochs, 0, kBillion,
                        "Epochs between scheduled checkpoints; 0 is never"),
                 number("checkpoint.first_step", checkpoint.first_step, 0, kBillion,
                        "The schedule starts here, and every_steps counts from here"),
                 number("checkpoint.keep", checkpoint.keep, 0, kBillion,
                        "Scheduled checkpoints to keep; 0 is all"),
                 number("checkpoint.keep_best", checkpoint.keep_best, 0, kBillion,
                        "Validate at each scheduled checkpoint, and also keep the best so many"),
                 number("checkpoint.every_minutes", checkpoint.every_minutes, 0, 1e6,
                        "A recovery checkpoint follows this long without any; 0 is never"),
                 flag("checkpoint.background", checkpoint.background,
                      "Write from a snapshot while training goes on"),
             });
}

void add_noise_settings(NoiseConfig& config, SettingList& add) {
  for (auto* rate = config.given_rates.data(); const NoiseDescription& noise : kNoises)
    add(kLoss, {number(noise.key, *rate++, 0, 1, noise.help)});
}

}  // namespace

std::vector<Setting> settings_of(Config& config) {
  SettingList list;
  add_model_settings(config.model, list);
  add_data_settings(config.stopping, config.data, list);
  add_method_settings(config.optimizer, config.loss, list);
  add_validation_settings(config.validation, list);
  add_running_settings(config.runtime, config.comm, config.checkpoint, list);
  add_noise_settings(config.data.noise, list);
  return std::move(list.all);
}

}  // namespace attend
