#include "core/config/config.h"

#include "core/base/errors.h"
#include "core/config/settings.h"

namespace attend {
namespace {

// Equal for any two ways of writing the same network.
Config canonical_shape(ModelConfig model) {
  model.d_k = model.key_size();
  model.d_v = model.value_size();
  model = model.with_dropout_of({});
  if (model.positions != Positions::kLearned) model.max_positions = ModelConfig{}.max_positions;
  return {.model = model};
}

void check_reweighting(const TrainConfig& train) {
  if (train.reweight_step == 0 && (!train.reweight_to.empty() || train.reweight_temperature != 1)) {
    throw InputError(
        "train.reweight_to and train.reweight_temperature need a train.reweight_step: set that "
        "too");
  }
  if (train.reweight_step > 0 && train.epochs > 0) {
    throw InputError(
        "train.reweight_step changes the size of an epoch, so give the run's length as "
        "train.steps");
  }
}

}  // namespace

ModelConfig ModelConfig::with_dropout_of(const ModelConfig& other) const {
  ModelConfig model = *this;
  model.dropout = other.dropout;
  model.attention_dropout = other.attention_dropout;
  model.activation_dropout = other.activation_dropout;
  return model;
}

std::string_view name_of(BestBy metric) {
  return metric == BestBy::kNll ? "nll" : metric == BestBy::kBleu ? "bleu" : "chrf";
}

void check(const Config& config) {
  const ModelConfig& model = config.model;
  if (model.d_model % model.heads != 0 && !(model.d_k && model.d_v)) {
    throw InputError(
        "model.d_model ({}) is not a multiple of model.heads ({}): change one of them, or set "
        "model.d_k and model.d_v",
        model.d_model, model.heads);
  }
  if (model.rotary && model.key_size() % 2 != 0) {
    throw InputError(
        "model.rotary turns pairs of channels, but a head's keys have {}: set model.d_k",
        model.key_size());
  }
  if (model.qk_norm && model.key_size() == 1) {
    throw InputError("model.qk_norm would leave only the sign of keys of size 1: set model.d_k");
  }
  if (model.has_peers_sinusoids() && (model.d_model % 2 != 0 || model.d_model < 4)) {
    throw InputError("these model.positions need an even model.d_model of at least 4");
  }
  if (model.target_pieces && !model.has_source_table()) {
    throw InputError("model.target_pieces needs a table for the source alone: leave it to --init");
  }
  if (config.train.best_by != BestBy::kNll && config.train.valid_beam == 0) {
    throw InputError("train.best_by is {}, but with train.valid_beam=0 nothing is translated",
                     name_of(config.train.best_by));
  }
  check_reweighting(config.train);
  if (config.train.lr_scale && config.train.peak_lr) {
    throw InputError(
        "train.lr_scale and train.peak_lr are two ways to say one thing: set only one");
  }
  if (config.train.patience > 0 && config.train.valid_every == 0 &&
      config.checkpoint.keep_best == 0) {
    throw InputError("train.patience counts validations, but train.valid_every is 0: set that too");
  }
  if (config.train.valid_moving_average && config.train.moving_average == 0) {
    throw InputError(
        "train.valid_moving_average is set, but train.moving_average is 0: set that too, as in "
        "train.moving_average=0.999");
  }
  if (config.train.steps == 0 && config.train.epochs == 0) {
    throw InputError("train.steps and train.epochs are both 0, so training would not end: set one");
  }
}

std::vector<SettingChange> changes_between(Config before, Config after) {
  const std::vector<Setting> old = settings_of(before);
  const std::vector<Setting> now = settings_of(after);
  std::vector<SettingChange> changes;
  for (size_t i = 0; i < now.size(); ++i) {
    if (old[i].text() != now[i].text())
      changes.push_back({now[i].key, old[i].text(), now[i].text()});
  }
  return changes;
}

std::vector<std::string> shape_differences(const ModelConfig& found, const ModelConfig& expected) {
  std::vector<std::string> differences;
  for (const auto& [key, before, after] :
       changes_between(canonical_shape(expected), canonical_shape(found))) {
    differences.push_back(fmt::format("{} is {}, not {}", key, after, before));
  }
  return differences;
}

}  // namespace attend
