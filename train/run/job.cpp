#include "train/run/job.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "checkpoint/model_files.h"
#include "core/base/errors.h"
#include "core/base/random.h"
#include "data/stream/example_stream.h"
#include "data/stream/noise/noise_transforms.h"
#include "data/stream/stages.h"
#include "data/vocabulary/extension.h"
#include "train/optim/weight_decay.h"

namespace attend {
namespace {

void check_validation_fits(const Config& config, const Dataset& data) {
  std::vector<std::string> names;
  for (const ValidationSet& set : data.validation()) names.push_back(set.name);
  if ((config.stopping.patience > 0 || config.checkpoint.keep_best > 0) && names.empty()) {
    throw InputError(
        "train.patience and checkpoint.keep_best need a validation set, and {} has none",
        data.folder());
  }
  names.insert(names.end(), {kFirstSet, kMeanOfSets});
  if (std::ranges::count(names, config.validation.best_on) == 0) {
    throw InputError("train.best_on is '{}', but for {} it must be one of {}",
                     config.validation.best_on, data.folder(), fmt::join(names, ", "));
  }
}

void check_targets_name_language(const Corpus& corpus, const std::string& name,
                                 const Vocabulary& target) {
  const std::vector<std::string>& languages = target.parts().language_tokens;
  for (int64_t pair = 0; !languages.empty() && pair < corpus.pairs(); ++pair) {
    if (!target.language_of(corpus.sentence(pair, Side::kTarget)).empty()) continue;
    throw InputError(
        "pair {} of {} does not name its output's language, which this vocabulary's model must be "
        "told: begin each target line with its token, such as {}, and prepare the text again",
        pair + 1, name, languages.front());
  }
}

// A run that has yet to fix its plan may go on in any case.
void check_time_is_left(const Config& config, const Manifest& checkpoint) {
  const double minutes = config.stopping.minutes, spent = checkpoint.training->seconds / 60;
  if (minutes == 0 || minutes == checkpoint.config.stopping.minutes || minutes > 1.1 * spent)
    return;
  throw InputError(
      "train.minutes is {}, but it counts the whole run, which has already taken {:.3g} minutes. "
      "Give more, or leave it out to go on as planned",
      minutes, spent);
}

}  // namespace

Config with_tables_for(const Dataset& data, Config config, std::span<const std::string> overrides) {
  if (!data.vocabularies().are_separate() || config.model.has_source_table()) return config;
  const auto names_it = [](const std::string& one) {
    return one.starts_with("model.tied_embeddings=");
  };
  if (config.model.has_output_table() || std::ranges::any_of(overrides, names_it)) {
    throw InputError(
        "{} has a vocabulary for each side, so model.tied_embeddings must be target or none",
        data.folder());
  }
  config.model.tied_embeddings = TiedEmbeddings::kTarget;
  return config;
}

// See TextProfile::trained_with. A fine-tuned model soon forgets what its own run does not train.
static std::set<std::string> robustness_settings(const Config& config,
                                                 const Vocabularies& vocabularies) {
  std::set<std::string> keys;
  for (const NoiseDescription& noise : kNoises) {
    if (noise_rate(noise.kind, config.data.noise, vocabularies) > 0) keys.insert(noise.key);
  }
  if (config.loss.guided_alignment > 0) keys.insert(kGuidedAlignmentKey);
  return keys;
}

void check_data_fits(const Config& config, const Dataset& data) {
  check_corpus_weights(config.data, data.training());
  check_validation_fits(config, data);
  data.vocabularies().token_space(config.model);  // which checks
  if (config.data.both_directions_epochs > 0 &&
      (!data.training().tags().known.empty() || data.vocabularies().are_separate())) {
    throw InputError(
        "train.both_directions_epochs reverses pairs, but those of {} have tags, or a vocabulary "
        "for each side: set it to 0",
        data.folder());
  }
  const ModelConfig& model = config.model;
  const auto check = [&](const Corpus& corpus, const std::string& name) {
    check_targets_name_language(corpus, name, data.vocabularies().target());
    const int64_t longest =
        std::max(corpus.longest(Side::kSource), corpus.longest(Side::kTarget)) + 1;
    if (longest <= model.length_limit()) return;
    throw InputError(
        "{} has a sentence of {} tokens, but model.max_positions is {}: raise that, or use "
        "model.positions=sinusoidal",
        name, longest, model.max_positions);
  };
  const ExampleStream stream(data, config.data, model.length_limit());  // checks the transforms
  check(data.training(), "the training data");
  for (const ValidationSet& set : data.validation()) {
    check(set.pairs, "the validation set " + set.name);
  }
}

Job::Job(const TrainRequest& request, RunSettings settings, const Hardware& hardware)
    : config(settings.config),
      origin(settings.origin),
      data(request.data),
      run(request.out),
      init(std::move(settings.init)),
      teacher(request.teacher),
      seconds_of_teaching(request.seconds_of_teaching) {
  run.check_usable();
  config = with_tables_for(data, config, request.overrides);
  if (settings.left_by_rules) {
    CorpusSize corpus(data);
    if (!teacher.empty())
      corpus.teacher_width = Manifest::read(find_model(teacher)).config.model.d_model;
    auto_choice = apply_auto_rules(config, *settings.left_by_rules, corpus, hardware);
  }
  const std::optional<StoredModel>& newest = settings.newest;
  if (newest) {
    newest_step = newest->manifest.step;
    check_resumable(*newest);
    check_time_is_left(config, newest->manifest);
    kept_attention = newest->manifest.training->attention;
  } else if (init) {
    init->manifest.verify_vocabulary(init->folder);
    if (!extends(data.vocabularies(), Vocabularies::load(init->folder))) {
      throw InputError("{} has another vocabulary than {}: prepare the data with --vocab {}",
                       request.data, request.init, request.init);
    }
    config.model.target_pieces.reset();  // the data may have added pieces
  }
  SourceTags tags;
  if (const auto& earlier = newest ? newest : init) {
    text = earlier->manifest.text;
    if (!newest) text.target_lengths = text.target_lengths.or_assumed();
    tags.known = text.tags.value_or(data.vocabularies().language_tags()).known;
  }
  tags.add(data.training().tags());
  text.tags = tags;
  text.target_lengths.add(data.training().target_lengths());
  check_data_fits(config, data);
  text.trained_with = robustness_settings(config, data.vocabularies());
  layout();  // checks train.freeze and model.decoder_kind
  Config for_this_corpus = config;
  for_this_corpus.optimizer.weight_decay = effective_weight_decay(config, length());
  method = method_for(for_this_corpus);
}

std::vector<const ValidationSet*> Job::deciding_sets() const {
  const std::string& name = config.validation.best_on;
  std::vector<const ValidationSet*> sets;
  for (const ValidationSet& set : data.validation()) {
    if (name == kMeanOfSets || name == set.name || (name == kFirstSet && sets.empty()))
      sets.push_back(&set);
  }
  return sets;
}

std::string Job::validation_hash() const {
  std::string hash;
  for (const ValidationSet* set : deciding_sets()) hash += set->content_hash;
  return hash.empty() ? "none" : hash;
}

void Job::check_resumable(const StoredModel& checkpoint) const {
  const auto& [folder, manifest] = checkpoint;
  if (!manifest.training || manifest.training->random_version != kRandomVersion) {
    throw InputError("{} holds no training state that this attend can go on from", folder);
  }
  std::vector<std::string> differences =
      attend::differences(Effect::kShape, config, manifest.config);
  if (data.vocabularies().fingerprint() != manifest.vocabulary_fingerprint) {
    differences.emplace_back("the vocabulary is another");
  }
  if (data.content_hash() != manifest.training->data_hash) {
    differences.push_back(fmt::format("the training data is another (content_hash {}, not {})",
                                      data.content_hash(), manifest.training->data_hash));
  }
  const auto so_far = [&](const Config& whole) -> Config {
    return {.data = as_used_until(checkpoint.manifest.step, checkpoint.manifest.training->position,
                                  whole.data, data.training())};
  };
  for (const std::string& line :
       attend::differences(Effect::kDataOrder, so_far(config), so_far(manifest.config))) {
    differences.push_back(line + " in the steps so far, which puts the data in another order");
  }
  if (!differences.empty()) {
    throw InputError(
        "cannot resume {}: {}. For a new run choose another --out, and add --init {} to start it "
        "from these weights",
        folder, fmt::join(differences, "; "), run.path());
  }
}

}  // namespace attend
