#include "train/trainer.h"

#include <array>

#include "checkpoint/run_checkpoints.h"
#include "core/log.h"
#include "core/random.h"
#include "data/loader.h"
#include "train/hardware.h"
#include "train/validation.h"

namespace attend {

Trainer::Trainer(World& world, const Job& job, at::Device device)
    : world_(world),
      job_(job),
      config_(job.config),
      micro_batch_tokens_(world.least(choose_micro_batch_tokens(config_, device))),
      replica_(world, config_, job.data.vocabulary().size(), device),
      reporter_(world, config_, job.run, job.data.training().pairs()) {
  if (job.resume) point_ = {job.resume->manifest.step, job.resume->manifest.training->position};
}

ExitStatus Trainer::run(const std::atomic<bool>& stop_requested) {
  world_.on_first_rank([&] {
    job_.run.open(config_, point_.step);
    if (!job_.resume) job_.data.vocabulary().save(job_.run.path());
  });
  try {
    introduce();
    reporter_.pause_for([&] { restore(); });
    return train(stop_requested);
  } catch (const std::exception& error) {
    if (world_.is_first()) job_.run.note_failure(point_.step, message_of(error));
    throw;
  }
}

ExitStatus Trainer::train(const std::atomic<bool>& stop_requested) {
  Loader loader(job_.data,
                {static_cast<uint64_t>(config_.train.seed), config_.train.batch_tokens,
                 micro_batch_tokens_, world_.rank(), world_.size()},
                point_.position);
  while (!is_finished(config_.train, point_)) {
    const RankBatch batch = loader.next();
    point_ = {point_.step + 1, batch.next};
    reporter_.add_update(point_, batch.global_tokens, replica_.update(point_.step, batch));

    const Decisions agreed = decide(stop_requested);
    if (is_time_to_validate(config_.train, point_)) reporter_.pause_for([&] { validate(); });
    if (is_time_to_save(config_, point_)) {
      reporter_.pause_for([&] { save(CheckpointKind::kScheduled); });
    } else if (agreed.stop || agreed.save_by_clock) {
      reporter_.pause_for([&] { save(CheckpointKind::kRecovery); });
    }
    if (agreed.stop) break;
  }
  return finish();
}

void Trainer::introduce() const {
  const Transformer& model = replica_.model();
  log::info("Training {:.1f}M parameters on {} pairs, with a vocabulary of {}",
            model.parameters().layout().parameters() / 1e6, job_.data.training().pairs(),
            job_.data.vocabulary().size());
  log::info("{} rank(s), each on {}: {}; updates of {} tokens, in micro-batches of at most {}",
            world_.size(), describe(model.device()), replica_.description(),
            config_.train.batch_tokens, micro_batch_tokens_);
}

void Trainer::restore() {
  world_.together([&] {
    if (world_.local_rank() == 0) job_.data.training().read_through();
  });
  if (job_.resume) {
    replica_.resume(job_.resume->folder, job_.resume->manifest);
    log::info("Resuming after step {}, from {}", point_.step, job_.resume->folder);
  } else if (job_.init) {
    replica_.load_weights(job_.init->folder, job_.init->manifest);
    log::info("Starting from the shape and weights of {}", job_.init->folder);
  } else {
    replica_.initialize();
  }
}

Trainer::Decisions Trainer::decide(bool stop_requested) {
  const double minutes = config_.checkpoint.every_minutes;
  const bool overdue = minutes > 0 && since_save_.seconds() >= 60 * minutes;
  std::array votes{stop_requested ? 1.0 : 0.0, overdue ? 1.0 : 0.0};
  world_.sum(votes);
  return {.stop = votes[0] > 0, .save_by_clock = votes[1] > 0};
}

void Trainer::validate() {
  for (const ValidationSet& set : job_.data.validation()) {
    reporter_.add_validation(point_.step,
                             attend::validate(world_, replica_.model(), job_.data.vocabulary(), set,
                                              config_.train.valid_beam, micro_batch_tokens_));
  }
}

void Trainer::save(CheckpointKind kind) {
  const Vocabulary& vocabulary = job_.data.vocabulary();
  const RunCheckpoints checkpoints(job_.run.path());
  const Manifest manifest{.kind = kind,
                          .step = point_.step,
                          .config = config_,
                          .vocabulary_size = vocabulary.size(),
                          .vocabulary_fingerprint = vocabulary.fingerprint(),
                          .training = {{.position = point_.position,
                                        .data_hash = job_.data.content_hash(),
                                        .random_version = kRandomVersion}}};
  replica_.save(checkpoints.path_for(point_.step), manifest,
                [&](const std::filesystem::path& folder) { return vocabulary.save(folder); });
  world_.on_first_rank([&] { checkpoints.prune(config_.checkpoint.keep); });
  log::info("Saved {}", checkpoints.path_for(point_.step));
  since_save_.restart();
}

ExitStatus Trainer::finish() {
  if (!is_finished(config_.train, point_)) {
    world_.on_first_rank([&] { job_.run.write_status(RunState::kStopped, point_.step, "signal"); });
    log::info("Stopped after step {}. The same command goes on from there", point_.step);
    return kStoppedEarly;
  }
  world_.on_first_rank([&] {
    // A run that is told to end where it was stopped has its last checkpoint already.
    if (job_.resume && job_.resume->manifest.step == point_.step &&
        job_.resume->manifest.kind == CheckpointKind::kRecovery) {
      Manifest last = job_.resume->manifest;
      last.kind = CheckpointKind::kScheduled;
      last.write(job_.resume->folder);
    }
    job_.run.write_status(RunState::kDone, point_.step);
  });
  log::info("Done after step {}", point_.step);
  return kDone;
}

}  // namespace attend
