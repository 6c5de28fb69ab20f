#include "train/auto/rules.h"

#include <fmt/format.h>

#include "core/base/progress.h"
#include "core/config/config_file.h"
#include "core/config/settings.h"
#include "data/stream/noise/pair_editor.h"
#include "data/stream/subword_sampling.h"
#include "train/auto/scaling.h"
#include "train/optim/learning_rate.h"
#include "train/pair_cost.h"

namespace attend {
namespace {

double with_two_digits(double value) {
  return parse_number(fmt::format("{:.2g}", value)).value_or(value);
}

// The settings that follow from one guess at the model's width and the run's target tokens.
// `plain_epochs` are those that the run would have without the regularizers that slow its steps.
class Design {
 public:
  Design(const Config& config, const std::set<std::string>& named, const CorpusSize& corpus,
         const Hardware& hardware, int64_t width, double tokens, double plain_epochs)
      : config_(config), named_(named), corpus_(corpus), hardware_(hardware), tokens_(tokens) {
    keep_to_deploy();
    choose_shape(width);
    choose_batch();
    choose_noise();
    choose_regularizers(plain_epochs);
    choose_softmax();
  }

  // Chooses the rest, which has no bearing on the time of a step.
  void complete() {
    choose("train.steps", std::max<int64_t>(std::llround(steps()), 1));
    choose_optimizer();
    choose_pauses();
  }

  const Config& config() const { return config_; }
  const std::map<std::string, std::string>& chosen() const { return chosen_; }
  double tokens() const { return tokens_; }
  double epochs() const { return tokens_ / corpus_.tokens.target; }
  double seconds() const { return steps() * step_seconds(config_.loss.sampled_softmax); }

  // The target tokens of a step. Its longer side fills it, and it holds at most an epoch.
  double step_tokens() const {
    const double share = std::min(1.0, corpus_.tokens.target / corpus_.tokens.source);
    return std::min(share * config_.data.batch_tokens, corpus_.tokens.target);
  }

 private:
  double steps() const { return tokens_ / step_tokens(); }

  // Does nothing if the user has set the key, or another way to say the same.
  template <class Value>
  void choose(const std::string& key, const Value& value) {
    const auto is_named = [&](std::string_view one) { return named_.contains(std::string(one)); };
    const auto is_said_otherwise = [&](const Alternatives& pair) {
      return (pair.first == key && is_named(pair.second)) ||
             (pair.second == key && is_named(pair.first));
    };
    if (is_named(key) || std::ranges::any_of(kAlternatives, is_said_otherwise)) return;
    chosen_[key] = fmt::to_string(value);
    apply_settings({key + "=" + chosen_[key]}, "the recipe auto", config_);
  }

  void keep_to_deploy() {
    const Deploy program = config_.runtime.deploy;
    const bool is_marian = program == Deploy::kMarian || program == Deploy::kBergamot;
    if (program == Deploy::kTransformers || is_marian) {
      choose("model.rotary", false);
      choose("model.qk_norm", false);
    }
    if (!config_.model.rotary || program == Deploy::kNone)
      choose("model.positions", is_marian ? "marian" : "sinusoidal");
    // Without added positions a zero vector would give the decoder's first step no input at all.
    if (config_.model.positions == Positions::kNone) choose("model.start_token", corpus_.end_id);
    if (program == Deploy::kMarian) choose("model.activation", "swish");  // its GELU may be rough
    if (program == Deploy::kBergamot) choose("model.activation", "relu");
    if (is_marian || (program == Deploy::kTransformers && config_.model.has_source_table())) {
      choose("model.norm", "post");
    }
  }

  void choose_shape(int64_t width) {
    const ModelConfig& model = config_.model;
    choose("model.d_model", round_up(width, named_.contains("model.heads") ? 2 * model.heads : 1));
    // Rotary positions need heads of an even size.
    int64_t heads = std::max<int64_t>(model.d_model / (model.d_model > 256 ? 64 : 32), 1);
    while (heads > 1 && model.d_model % (2 * heads) != 0) --heads;
    choose("model.heads", heads);
    choose("model.encoder_layers", std::lround(scaling::encoder_layers(model.d_model)));
    choose("model.decoder_layers",
           std::lround(model.has_ssru() ? scaling::ssru_layers(model.d_model)
                                        : scaling::decoder_layers(model.d_model)));
    choose("model.d_ff", 64 * std::max(std::lround(model.d_model *
                                                   scaling::feed_forward_ratio(model.d_model) / 64),
                                       1L));
  }

  void choose_batch() {
    const double least = (hardware_.is_gpu ? 3000.0 : 500.0) * hardware_.ranks;  // keeps each busy
    choose("train.batch_tokens",
           std::llround(with_two_digits(std::max(scaling::batch_tokens(tokens_), least))));
  }

  void choose_noise() {
    if (corpus_.can_take_noise) choose("train.noise", with_two_digits(scaling::noise(tokens_)));
  }

  // Dropout suffices for a few epochs. The others make each step slower or each epoch worth less,
  // and so pay only where the model would learn the text by heart.
  void choose_regularizers(double plain_epochs) {
    constexpr double kEpochsForSubwords = 15, kEpochsForConsistency = 50;
    constexpr double kTokensOfLargeCorpus = 2e7;  // which shows most words often enough as it is
    constexpr double kShareWhenTaught = 0.4;      // a teacher's translations are less noisy
    const double dropout = scaling::dropout(epochs(), config_.model.d_model) *
                           (corpus_.teacher_width ? kShareWhenTaught : 1);
    choose("model.dropout", std::round(100 * dropout) / 100);
    if (corpus_.tokens.target > kTokensOfLargeCorpus) return;
    if (plain_epochs >= kEpochsForSubwords && corpus_.can_be_split_anew &&
        !named_.contains("train.subword_dropout")) {
      choose("train.subword_dropout", 0.05);
      choose("train.subword_dropout_on", "source");
    }
    if (plain_epochs >= kEpochsForConsistency) choose("train.consistency", 2);
  }

  // A sampled step teaches a little less than a full one, so it must be clearly shorter.
  void choose_softmax() {
    constexpr int64_t kFurtherPieces = 1024;
    constexpr double kMostTime = 0.78;
    if (step_seconds(kFurtherPieces) <= kMostTime * step_seconds(0))
      choose("train.sampled_softmax", kFurtherPieces);
  }

  void choose_optimizer() {
    const int64_t d_model = config_.model.d_model;
    const bool is_post_norm = config_.model.norm == NormPlace::kPost;
    const bool is_muon = config_.optimizer.kind == OptimizerChoice::kMuon;
    const double for_post_norm = config_.optimizer.branch_init_scale < 1 ? 0.75 : 0.4;
    const double rate = scaling::peak_learning_rate(d_model) * (is_post_norm ? for_post_norm : 1) *
                        (is_muon ? 1 : 0.5);
    choose("train.peak_lr", with_two_digits(rate));
    choose("train.embedding_lr_scale", with_two_digits(scaling::embedding_lr_scale(d_model)));
    choose("train.adam_beta1", with_two_digits(scaling::adam_beta1(steps())));
    if (!hardware_.is_gpu && d_model <= 128) choose("train.muon_iterations", 3);
    // QK-norm keeps attention's logits from growing without bound. A short run is better without.
    constexpr double kStepsForQkNorm = 4000;
    if (steps() < kStepsForQkNorm) choose("model.qk_norm", false);
    const double warmup = std::clamp(steps() / 50, 40.0, 1000.0) * (is_post_norm ? 3 : 1);
    choose("train.warmup_steps",
           std::llround(with_two_digits(std::clamp(steps() / 5, 1.0, warmup))));
    const double memory = scaling::weight_memory(epochs()) * steps();
    choose("train.weight_decay",
           with_two_digits(std::min(1 / (peak_learning_rate(config_) * memory), 0.5)));
  }

  // Validating and saving come up to ten times a run, and take at most about 1% of it.
  void choose_pauses() {
    constexpr double kSecondsBetweenSaves = 10;
    const double step = step_seconds(config_.loss.sampled_softmax);
    const double validation = std::max(1.5 * corpus_.validation_tokens / step_tokens(),
                                       hardware_.is_gpu ? 0.5 / step : 0);  // in steps
    const auto period = [&](double least) {
      return std::llround(with_two_digits(std::clamp(std::max(steps() / 10, least), 1.0, 1e8)));
    };
    choose("train.valid_every", period(100 * validation));
    choose("checkpoint.every_steps", period(kSecondsBetweenSaves / step));
    if (!hardware_.is_gpu) choose("comm.bucket_megabytes", 2);
  }

  // The mean over the run, with a sampled softmax of so many further pieces, or with 0 a full one.
  double step_seconds(int64_t further_pieces) const {
    const double sampled =
        std::min<double>(scaling::distinct_targets(step_tokens()) + further_pieces, corpus_.pieces);
    const double columns = further_pieces > 0
                               ? std::lerp(sampled, corpus_.pieces, config_.loss.full_softmax_share)
                               : corpus_.pieces;
    const DataConfig& data = config_.data;
    const double growth = 1 + 3.5 * data.subword_dropout;  // of a side that is split anew
    const double target_growth = data.subword_dropout_on == SampledSides::kBoth ? growth : 1;
    const TokenCounts pair{std::llround(growth * corpus_.tokens.source / corpus_.pairs),
                           std::llround(target_growth * corpus_.tokens.target / corpus_.pairs)};
    const double pairs = step_tokens() / corpus_.tokens.target * corpus_.pairs;
    // A multiply-add is two operations, and backward does twice the work of forward.
    const double flops =
        6 * config_.loss.passes() * pairs * pair_cost(config_.model, std::llround(columns))(pair);
    return hardware_.step_seconds(flops, config_.model.d_model);
  }

  Config config_;
  const std::set<std::string>& named_;
  const CorpusSize& corpus_;
  const Hardware& hardware_;
  double tokens_;
  std::map<std::string, std::string> chosen_;
};

// Returns the target tokens that a run of this design should train on, by the length that the user
// gave. Without one that is ten epochs, more if those take under two minutes, and fewer if they
// take over an hour on CPUs or a day on GPUs.
double tokens_due(const Design& design, const std::set<std::string>& named,
                  const CorpusSize& corpus, const Hardware& hardware) {
  constexpr double kUsualEpochs = 10, kMostEpochs = 100, kShortSeconds = 120;
  constexpr double kShareForSteps = 0.93;  // of the time; the rest starts, validates and saves
  const StoppingConfig& given = design.config().stopping;
  const double epoch = corpus.tokens.target;
  const double pace = kShareForSteps * design.tokens() / design.seconds();
  if (given.minutes > 0) return 60 * given.minutes * pace;
  if (named.contains("train.steps") || named.contains("train.epochs")) {
    return std::min(given.steps > 0 ? given.steps * design.step_tokens() : INFINITY,
                    given.epochs > 0 ? given.epochs * epoch : INFINITY);
  }
  const double long_seconds = (hardware.is_gpu ? 24 : 1) * 3600.0;
  return std::min(std::clamp(kShortSeconds * pace, kUsualEpochs * epoch, kMostEpochs * epoch),
                  long_seconds * pace);
}

// The tokens decide the batch, that the pace, and that the tokens. A few rounds settle all three:
// first without the regularizers that slow a step, and then with those that so long a run needs.
Design design_of_width(int64_t width, const Config& config, const std::set<std::string>& named,
                       const CorpusSize& corpus, const Hardware& hardware) {
  double tokens = corpus.tokens.target;
  const auto settled = [&](double plain_epochs) {
    const auto design = [&] {
      return Design(config, named, corpus, hardware, width, tokens, plain_epochs);
    };
    for (int round = 0; round < 2; ++round) tokens = tokens_due(design(), named, corpus, hardware);
    return design();
  };
  return settled(settled(0).epochs());
}

}  // namespace

CorpusSize::CorpusSize(const Dataset& data)
    : pairs(data.training().pairs()),
      pieces(data.vocabularies().target().size()),
      end_id(data.vocabularies().target().end_id()) {
  for (const Side side : kSides) tokens[side] = data.training().tokens(side) + pairs;
  for (const ValidationSet& set : data.validation())
    validation_tokens += set.pairs.tokens(Side::kTarget) + set.pairs.pairs();
  can_take_noise = PairEditor::suits(data.vocabularies());
  can_be_split_anew = SubwordSampling::suits(data.vocabularies().source());
}

std::string AutoChoice::describe() const {
  constexpr size_t kLineWidth = 100;
  std::string text = "auto has chosen these settings. Give key=value to change any of them:";
  size_t column = kLineWidth;
  for (const std::string& setting : settings) {
    const bool breaks = column + 1 + setting.size() > kLineWidth;
    text += (breaks ? "\n  " : " ") + setting;
    column = (breaks ? 2 : column + 1) + setting.size();
  }
  if (!seconds) return text;
  return text +
         fmt::format("\nThat will take about {} here. train.minutes=N chooses for another time",
                     format_duration(*seconds));
}

// A wider model trains on fewer tokens in its time, and fewer tokens call for a narrower one. The
// width is the one that comes nearest to what its own tokens call for. A student is meant to be
// quick, and so is no wider than its teacher.
AutoChoice apply_auto_rules(Config& config, std::set<std::string> named, const CorpusSize& corpus,
                            const Hardware& hardware) {
  // A length of 0 names no length.
  if (config.stopping.minutes == 0) named.erase("train.minutes");
  if (config.stopping.epochs == 0) named.erase("train.epochs");
  std::optional<Design> best;
  double least_misfit = INFINITY;
  for (int64_t width = 64; width <= 1024; width += width < 256 ? 32 : width < 512 ? 64 : 128) {
    if (best && width > corpus.teacher_width.value_or(width)) break;
    if (config.runtime.deploy == Deploy::kBergamot && width % kBergamotTile != 0) continue;
    const Design design = design_of_width(width, config, named, corpus, hardware);
    const double suitable =
        scaling::width(scaling::fresh_epochs(design.epochs()) * corpus.tokens.target);
    if (const double misfit = std::abs(std::log(width / suitable)); misfit < least_misfit) {
      least_misfit = misfit;
      best.emplace(design);
    }
  }
  best->complete();
  config = best->config();
  check(config);

  AutoChoice choice{.epochs = best->epochs()};
  for (const auto& [key, value] : best->chosen()) choice.settings.push_back(key + "=" + value);
  if (config.stopping.minutes == 0) choice.seconds = best->seconds();
  return choice;
}

}  // namespace attend
