#include "core/config/config.h"

#include "core/base/errors.h"
#include "core/config/settings.h"

namespace attend {
namespace {

// Spells out what is auto, and resets the settings that the others leave unused.
void make_canonical(Config& config) {
  ModelConfig& model = config.model;
  model.decoder_d_ff = model.d_ff_of(Side::kTarget);
  model.d_k = model.key_size();
  model.d_v = model.value_size();
  if (model.positions != Positions::kLearned) model.max_positions = ModelConfig{}.max_positions;
  if (config.validation.best_by == BestBy::kNll) {
    config.validation = {.valid_moving_average = config.validation.valid_moving_average};
  }
}

void check_length(const StoppingConfig& stopping) {
  const bool is_counted = stopping.steps > 0 || stopping.epochs > 0;
  if (is_counted && stopping.minutes > 0) {
    throw InputError(
        "train.minutes sets the run's length, and so do train.steps and train.epochs: leave one "
        "out. To stop a run after some time and resume it later, use train.time_limit_minutes");
  }
  if (!is_counted && stopping.minutes == 0) {
    throw InputError(
        "train.steps and train.epochs are both 0, so training would not end: set one, or "
        "train.minutes");
  }
}

void check_reweighting(const Config& config) {
  if (config.data.reweight_step == 0 &&
      (!config.data.reweight_to.empty() || config.data.reweight_temperature != 1)) {
    throw InputError(
        "train.reweight_to and train.reweight_temperature need a train.reweight_step: set that "
        "too");
  }
  if (config.data.reweight_step > 0 && config.stopping.epochs > 0) {
    throw InputError(
        "train.reweight_step changes the size of an epoch, so give the run's length as "
        "train.steps");
  }
}

}  // namespace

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
  if (model.positions == Positions::kNone && !model.rotary) {
    throw InputError(
        "with model.positions=none the model needs model.rotary=true to see word order");
  }
  if (model.qk_norm != QkNorm::kOff && model.key_size() == 1) {
    throw InputError("model.qk_norm would leave only the sign of keys of size 1: set model.d_k");
  }
  if (model.has_imported_sinusoids() && (model.d_model % 2 != 0 || model.d_model < 4)) {
    throw InputError("these model.positions need an even model.d_model of at least 4");
  }
  if (config.validation.best_by != BestBy::kNll && config.validation.valid_beam == 0) {
    throw InputError("train.best_by is {}, but with train.valid_beam=0 nothing is translated",
                     name_of(config.validation.best_by));
  }
  check_reweighting(config);
  if (config.optimizer.lr_scale && config.optimizer.peak_lr) {
    throw InputError(
        "train.lr_scale and train.peak_lr are two ways to say one thing: set only one");
  }
  if (config.stopping.patience > 0 && config.validation.valid_every == 0 &&
      config.checkpoint.keep_best == 0) {
    throw InputError("train.patience counts validations, but train.valid_every is 0: set that too");
  }
  if (config.validation.valid_moving_average && config.optimizer.moving_average == 0) {
    throw InputError(
        "train.valid_moving_average is set, but train.moving_average is 0: set that too, as in "
        "train.moving_average=0.999");
  }
  check_length(config.stopping);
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

std::vector<std::string> differences(Effect effect, Config found, Config expected) {
  if (!found.model.decoder_d_ff && !expected.model.decoder_d_ff) {  // then d_ff tells it all
    found.model.decoder_d_ff = expected.model.decoder_d_ff = 1;
  }
  make_canonical(found);
  make_canonical(expected);
  const std::vector<Setting> wanted = settings_of(expected);
  std::vector<std::string> lines;
  for (auto other = wanted.begin(); const Setting& setting : settings_of(found)) {
    if (setting.effect == effect && setting.text() != other->text()) {
      lines.push_back(fmt::format("{} is {}, not {}", setting.key, setting.text(), other->text()));
    }
    ++other;
  }
  return lines;
}

ModelConfig with_shape_of(const ModelConfig& model, const ModelConfig& other) {
  Config result{.model = model};
  Config shaped{.model = other};
  const std::vector<Setting> shape = settings_of(shaped);
  for (auto given = shape.begin(); const Setting& setting : settings_of(result)) {
    if (setting.effect == Effect::kShape) setting.set(given->text());
    ++given;
  }
  return result.model;
}

}  // namespace attend
