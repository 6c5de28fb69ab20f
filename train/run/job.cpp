#include "train/run/job.h"

#include <fmt/ranges.h>

#include <ranges>

#include "checkpoint/model_files.h"
#include "checkpoint/run_checkpoints.h"
#include "core/base/errors.h"
#include "core/base/random.h"
#include "core/config/config_file.h"
#include "data/epoch_order.h"
#include "train/optim/weight_decay.h"

namespace attend {
namespace {

StoredModel open_model(const std::filesystem::path& folder) {
  return {folder, Manifest::read(folder)};
}

void take_shape(const Manifest& from, Config& config) {
  config.model = from.config.model.with_dropout_of(config.model);
}

// Which of them is whole is found out later, by all ranks together.
std::optional<StoredModel> newest_readable(const std::vector<std::filesystem::path>& checkpoints) {
  for (const std::filesystem::path& folder : checkpoints | std::views::reverse) {
    try {
      return open_model(folder);
    } catch (const NewerFormatError&) {
      throw;
    } catch (const InputError&) {
      continue;
    }
  }
  return {};
}

}  // namespace

void check_data_fits(const Config& config, const Dataset& data) {
  const std::vector<double>& weights = config.train.corpus_weights;
  if (const size_t corpora = data.training().parts().size();
      !weights.empty() && weights.size() != corpora) {
    throw InputError(
        "train.corpus_weights has {} number(s), but {} has {} training corpora: give one for each",
        weights.size(), data.folder(), corpora);
  }
  if (pairs_an_epoch(data.training(), weights) == 0) {
    throw InputError("train.corpus_weights leave no pair in an epoch: raise one");
  }
  if ((config.train.patience > 0 || config.checkpoint.keep_best > 0) && data.validation().empty()) {
    throw InputError(
        "train.patience and checkpoint.keep_best need a validation set, and {} has none",
        data.folder());
  }
  const ModelConfig& model = config.model;
  if (model.pad_token != PadToken::kNone && !data.vocabulary().ends_in_pad()) {
    throw InputError(
        "model.pad_token is set, but the vocabulary of {} does not end in {}: leave it to --init",
        data.folder(), kPadPiece);
  }
  const auto check = [&](const Corpus& corpus, const std::string& name) {
    const int64_t longest =
        std::max(corpus.longest(Side::kSource), corpus.longest(Side::kTarget)) + 1;
    if (longest <= model.length_limit()) return;
    throw InputError(
        "{} has a sentence of {} tokens, but model.max_positions is {}: raise that, or use "
        "model.positions=sinusoidal",
        name, longest, model.max_positions);
  };
  check(data.training(), "the training data");
  for (const ValidationSet& set : data.validation()) {
    check(set.pairs, "the validation set " + set.name);
  }
}

Job::Job(const TrainRequest& request)
    : config(load_config(request.config, request.overrides)), data(request.data), run(request.out) {
  run.check_usable();
  if (const auto newest = newest_readable(RunCheckpoints(run.path()).all())) {
    newest_step = newest->manifest.step;
    // The shape came from --init, which may be long gone.
    if (!request.init.empty()) take_shape(newest->manifest, config);
    check_resumable(*newest);
    target_lengths = newest->manifest.target_lengths;
    kept_attention = newest->manifest.training->attention;
  } else if (!request.init.empty()) {
    init = open_model(find_model(request.init));
    take_shape(init->manifest, config);
    target_lengths = init->manifest.target_lengths;
    if (data.vocabulary().fingerprint() != init->manifest.vocabulary_fingerprint) {
      throw InputError("{} has another vocabulary than {}: prepare the data with --vocab {}",
                       request.data, request.init, request.init);
    }
  }
  target_lengths.add(data.training().target_lengths());
  check_data_fits(config, data);
  TrainConfig for_this_corpus = config.train;
  for_this_corpus.weight_decay = effective_weight_decay(config, length());
  method = method_for(for_this_corpus);
}

std::string Job::validation_hash() const {
  return data.validation().empty() ? "none" : data.validation().front().content_hash;
}

void Job::check_resumable(const StoredModel& checkpoint) const {
  const auto& [folder, manifest] = checkpoint;
  if (!manifest.training || manifest.training->random_version != kRandomVersion) {
    throw InputError("{} holds no training state that this attend can go on from", folder);
  }
  std::vector<std::string> differences = shape_differences(config.model, manifest.config.model);
  if (data.vocabulary().fingerprint() != manifest.vocabulary_fingerprint) {
    differences.emplace_back("the vocabulary is another");
  }
  if (data.content_hash() != manifest.training->data_hash) {
    differences.push_back(fmt::format("the training data is another (content_hash {}, not {})",
                                      data.content_hash(), manifest.training->data_hash));
  }
  if (config.train.seed != manifest.config.train.seed) {
    differences.push_back(
        fmt::format("train.seed is {}, not {}", config.train.seed, manifest.config.train.seed));
  }
  if (config.train.corpus_weights != manifest.config.train.corpus_weights ||
      config.train.group_by_length != manifest.config.train.group_by_length) {
    differences.emplace_back(
        "train.corpus_weights or train.group_by_length puts the data in another order");
  }
  const DataPosition& position = manifest.training->position;
  const int64_t epochs_begun = position.epoch + (position.pair > 0 ? 1 : 0);
  if (std::min(config.train.both_directions_epochs, epochs_begun) !=
      std::min(manifest.config.train.both_directions_epochs, epochs_begun)) {
    differences.push_back(
        fmt::format("train.both_directions_epochs is {}, not {}, and {} epoch(s) have begun",
                    config.train.both_directions_epochs,
                    manifest.config.train.both_directions_epochs, epochs_begun));
  }
  if (!differences.empty()) {
    throw InputError(
        "cannot resume {}: {}. For a new run choose another --out, and add --init {} to start it "
        "from these weights",
        folder, fmt::join(differences, "; "), run.path());
  }
}

}  // namespace attend
