#include "train/trainer.h"

#include <ATen/ops/from_blob.h>

#include <array>
#include <cmath>

#include "checkpoint/run_checkpoints.h"
#include "comm/network.h"
#include "core/base/activity.h"
#include "core/base/log.h"
#include "core/base/random.h"
#include "core/device/memory.h"
#include "data/profile_sources.h"
#include "train/distil/teachers_embeddings.h"
#include "train/optim/learning_rate.h"
#include "train/run/plan_report.h"
#include "train/run/preflight.h"
#include "train/run/resume.h"
#include "train/run/resume_changes.h"

namespace attend {

using activity::Phase;

// A resume keeps the attention that the run has chosen, since the other gives other last bits.
static Config with_kept_attention(const Job& job) {
  Config config = job.config;
  if (config.runtime.attention == AttentionChoice::kAuto)
    config.runtime.attention = job.kept_attention;
  return config;
}

ExitStatus run_job(World& world, Job& job, at::Device device,
                   const std::atomic<bool>& stop_requested) {
  check_ranks(world, job.config, &job.data, device);
  const std::unique_ptr<Lease> lease = claim_run_folder(world, job.run);
  world.on_first_rank([&] {
    job.run.open(job.newest_step);
    if (!fs::exists(job.run.path() / RunOrigin::kFile) && job.newest_step == 0)
      job.run.write_config(job.config);
  });
  const auto note_failure = [run = job.run](const std::string& reason) {
    run.note_failure(activity::now().step, reason);
  };
  if (world.is_first()) world.before_abort(note_failure);

  // Not destroyed before a failure is handled: its threads may be waiting on a dead rank.
  std::optional<Trainer> trainer;
  try {
    return trainer.emplace(world, job, device, stop_requested).run();
  } catch (const JointError& error) {
    if (world.is_first()) note_failure(error.what());
    throw;
  } catch (const std::exception& error) {
    world.fail_alone(error);
  }
}

Trainer::Trainer(World& world, Job& job, at::Device device, const std::atomic<bool>& stop_requested)
    : world_(world),
      job_(job),
      config_(job.config),
      length_(job.length()),
      stop_requested_(stop_requested),
      seconds_before_(seconds_since_start_of_command()),
      replica_(world, with_kept_attention(job), job.method, job.tokens(), device),
      saver_(world, replica_.partition(), [this](const fs::path& folder) {
        std::vector<std::string> files = job_.data.vocabularies().save(folder);
        shortlist_.save(folder, files);
        return files;
      }) {}

ExitStatus Trainer::run() {
  pause_for([&] { prepare(); });
  while (!is_finished(config_.stopping, point_) && !stop_reason_) {
    activity::begin(Phase::kTraining, point_.step + 1);
    if (read_ahead_) read_ahead_->check();
    log_new_stage(job_, point_.step + 1);
    const RankBatch batch = loader_->next();
    const bool is_sampled = samples_softmax(config_, length_, point_);
    // The learning rate goes by the run's progress, and so counts skipped steps, as Adam does not.
    PendingResult result =
        replica_.step(point_.step + 1, batch, learning_rate(config_, length_, point_), is_sampled);
    // Of the step before. A GPU now has this one queued, and so stays busy while the host waits.
    collect_result();
    if (pace_meter_) pace_meter_->count_step(replica_.softmax_columns());

    const Vote agreed = vote();
    if (agreed.out_of_memory) {  // the step has changed nothing, and is done again in smaller parts
      micro_batch_->shrink();
      micro_batch_->capture_graphs(replica_);
      start_loader();
      continue;
    }
    ++point_.step;
    point_.position = batch.next;
    point_.stopping.is_validated = false;
    validated_.reset();
    is_new_best_ = false;
    in_flight_ = {point_, batch.global_tokens, std::move(result), is_sampled};
    if (replica_.model().device().is_cpu()) collect_result();  // it is there already

    if (agreed.knows_pace) pause_for([&] { plan_remaining_time(); });
    if (owes_validation()) pause_for([&] { validate(); });
    if (is_time_to_save(config_, point_)) {
      pause_for([&] { save(CheckpointKind::kScheduled); });
    } else if (is_new_best_) {
      pause_for([&] { save(CheckpointKind::kBest); });
    } else if (stop_reason_ || agreed.save_is_overdue) {
      pause_for([&] { save(CheckpointKind::kRecovery); });
    }
  }
  return finish();
}

void Trainer::collect_result() {
  if (!in_flight_) return;
  const StepInFlight step = *std::exchange(in_flight_, {});
  const StepResult result = step.result.get();
  if (metrics_) metrics_->add_step(step.point, step.tokens, result);

  StoppingState& stopping = point_.stopping;
  const bool was_blown_up = stopping.blown_up_steps > 0;
  if (!result.has_overflowed()) {  // which is how the loss scale finds its level, and no trouble
    count_step(config_.stopping, result.sums.front().value / step.tokens.target,
               result.was_skipped(), stopping);
  }
  if (stopping.blown_up_steps > 0 && !was_blown_up) {
    log::warn(
        "step {}: the loss has blown up, from {:.3g} to {:.3g}. Meanwhile all checkpoints stay",
        point_.step, stopping.lowest_recent_loss, stopping.recent_loss);
  }
  if (step.was_sampled && !samples_softmax(config_, length_, step.point))
    expect_jump_in_loss(stopping);
  if (!is_finished(config_.stopping, point_)) fail_if_diverged();  // the last step is saved first
}

void Trainer::fail_if_diverged() const {
  std::optional<std::string> reason = divergence(config_.stopping, point_);
  if (!reason) return;
  const bool may_be_fp16 =
      point_.stopping.skipped_in_a_row > 0 && replica_.model().plan().dtype == at::kHalf;
  if (may_be_fp16)
    *reason += ".\n  Or the values are too large for fp16: go on with another train.precision";
  throw JointError(kFailed, *reason);
}

// Runs `work` with no step in flight, and outside the time that tokens a second are measured in.
void Trainer::pause_for(const std::function<void()>& work) {
  collect_result();
  work();
  if (metrics_) metrics_->restart_clock();
  if (pace_meter_) pace_meter_->restart_clock();
}

void Trainer::prepare() {
  const Transformer& model = replica_.model();
  const int64_t parameters = model.parameters().layout().trainable_parameters();
  log_plan(job_);
  log::info("{}", describe_ranks(world_, model.device()));
  if (const auto network =
          check_network(world_, replica_.communicator(), config_.comm.backend, model.device())) {
    log::info("{}", *network);
  }
  log::info("{}",
            measure_link(world_, replica_.communicator(), config_, parameters, model.device()));
  std::optional<StoredModel> resumed = restore();
  check_room(world_, job_, point_);
  micro_batch_.emplace(world_, config_, job_.data, replica_, job_.run.path());
  world_.on_first_rank([&] {
    metrics_.emplace(job_, length_, point_.step, model.device());
    if (resumed) metrics_->restore_unreported(resumed->manifest.training->unreported);
  });
  empty_cache_and_reset_peak(model.device());
  if (!is_finished(config_.stopping, point_)) micro_batch_->capture_graphs(replica_);
  log::info("{}; steps of {} tokens, in micro-batches of at most {}", replica_.description(),
            config_.data.batch_tokens, micro_batch_->tokens());
  // Only now, so that a setting with which the run cannot start does not stay with it.
  world_.on_first_rank([&] {
    job_.run.write_config(config_);
    job_.origin.write(job_.run.path());
    shortlist_.start(job_, resumed);
    sources_ = std::async(std::launch::async, [&job = job_] {
      return profile_sources(job.data.training(), job.data.vocabularies(), job.text.sources);
    });
  });
  start_loader();
  if (owes_validation()) validate();
  if (resumed) world_.on_first_rank([&] { amend(*resumed); });
  if (config_.stopping.minutes > 0) pace_meter_.emplace(config_, seconds_left());
}

void Trainer::plan_remaining_time() {
  const Pace pace = pace_of(job_, *std::exchange(pace_meter_, {}), validator().rehearse());
  fix_timed_plan(world_, job_, point_.step, seconds_left(), pace);
  length_ = job_.length();
  log_length(job_);
}

std::optional<StoredModel> Trainer::restore() {
  activity::begin(Phase::kLoading, job_.newest_step);
  world_.together([&] {
    if (world_.local_rank() == 0) {
      read_ahead_.emplace(job_.data.training()).check(std::chrono::seconds(2));
    }
  });
  std::optional<StoredModel> resumed = resume_run(world_, job_, replica_);
  if (resumed) {
    const TrainingState& stored = *resumed->manifest.training;
    point_ = {resumed->manifest.step, stored.position, stored.stopping};
    seconds_before_ += stored.seconds;
    log::info("Resuming after step {}, from {}", point_.step, resumed->folder);
    adapt_to_changed_settings(job_, resumed->manifest, point_.stopping);
  } else if (job_.init) {
    replica_.start_from([&](Parameters& parameters) {
      std::vector<float> weights =
          initial_weights(*job_.init, config_.model, job_.data.vocabularies(), parameters.layout());
      parameters.assign(at::from_blob(weights.data(), {std::ssize(weights)}, at::kFloat));
    });
    log_start_from_init(job_);
  } else if (!job_.teacher.empty()) {
    replica_.initialize([&](Parameters& parameters) {
      start_from_embeddings_of(job_.teacher, job_.data.vocabularies(), parameters);
    });
  } else {
    replica_.initialize();
  }

  constexpr int64_t kSamplePairs = 5;
  world_.on_first_rank([&] {
    job_.run.rewind(point_.step, point_.stopping.is_validated);
    if (resumed) return;
    job_.data.vocabularies().save(job_.run.path());
    job_.run.write_samples(job_.data.samples(kSamplePairs));
  });
  return resumed;
}

// Makes the checkpoint that was resumed from what it would have been, had the run not stopped at
// it: a scheduled one if it is the run's last, and with the validation that was still owed.
void Trainer::amend(StoredModel& resumed) {
  Manifest& manifest = resumed.manifest;
  const bool is_last =
      is_finished(config_.stopping, point_) && manifest.kind != CheckpointKind::kScheduled;
  const bool was_validated_now =
      point_.stopping.is_validated && !manifest.training->stopping.is_validated;
  const bool stops_early_now = has_stopped_early(config_.stopping, point_) &&
                               manifest.config.stopping.patience != config_.stopping.patience;
  if (!is_last && !was_validated_now && !stops_early_now) return;
  // best_by says what the stored costs measure, and patience whether the run has stopped early.
  manifest.config.validation.best_by = config_.validation.best_by;
  manifest.config.stopping.patience = config_.stopping.patience;
  if (is_new_best_ && manifest.kind == CheckpointKind::kRecovery)
    manifest.kind = CheckpointKind::kBest;
  if (is_last) manifest.kind = CheckpointKind::kScheduled;
  if (validated_) manifest.validated = validated_;
  manifest.training->stopping = point_.stopping;
  manifest.training->validation_hash = job_.validation_hash();
  manifest.write(resumed.folder);
}

void Trainer::start_loader() {
  loader_.emplace(job_.data, micro_batch_->loader_options(), point_.position, point_.step + 1);
}

// Also sets stop_reason_, and moves a save in the background on once all ranks are ready for that.
Trainer::Vote Trainer::vote() {
  const auto is_over = [](double seconds, double minutes) {
    return minutes > 0 && seconds >= 60 * minutes;
  };
  const bool is_signalled = stop_requested_;
  const bool is_out_of_time = is_over(job_.seconds_of_teaching + since_start_.seconds(),
                                      config_.runtime.time_limit_minutes);
  const auto [signalled, out_of_time, save_is_overdue, out_of_memory, still_writing, knows_pace] =
      world_.any(std::array{is_signalled, is_out_of_time,
                            is_over(since_save_.seconds(), config_.checkpoint.every_minutes),
                            replica_.ran_out_of_memory(), saver_.is_working_here(),
                            pace_meter_ && pace_meter_->is_done(is_signalled || is_out_of_time)});
  // A step that is to be done again comes first. Both causes of a stop will still hold then.
  if ((signalled || out_of_time) && !out_of_memory) {
    stop_reason_ = signalled ? "signal" : "time limit";
  }
  if (saver_.in_progress() && !still_writing) saver_.advance();
  return {save_is_overdue, out_of_memory, knows_pace};
}

Validator Trainer::validator() {
  return {world_, job_, replica_, micro_batch_->tokens(), [this] {
            vote();
            return stop_reason_.has_value();
          }};
}

bool Trainer::owes_validation() const {
  return (point_.step > 0 || job_.init) && !point_.stopping.is_validated &&
         is_time_to_validate(config_, point_);
}

// A validation that a stop cuts short stays owed, and is done when the run resumes.
void Trainer::validate() {
  activity::begin(Phase::kValidating, point_.step);
  auto all = validator().validate_all(config_.validation.valid_moving_average && point_.step > 0);
  if (!all) return;
  std::vector<ValidationResult>& results = *all;
  point_.stopping.is_validated = true;
  if (results.empty()) return;
  const ValidationResult& chosen = choose_result(config_.validation.best_on, results);
  const double cost = chosen.cost(config_.validation.best_by);
  // Step 0 is only a baseline: there is no checkpoint of it to be the best.
  is_new_best_ = point_.step > 0 && point_.stopping.count_validation(cost);
  for (const ValidationResult& result : results) {
    if (metrics_) metrics_->add_validation(point_.step, result, is_new_best_ && &result == &chosen);
  }
  if (std::isfinite(cost)) validated_ = {chosen.nll, cost};
}

void Trainer::save(CheckpointKind kind) {
  activity::begin(Phase::kSaving, point_.step);
  const Stopwatch stalled;
  saver_.finish();
  const Vocabularies& vocabularies = job_.data.vocabularies();
  const Manifest manifest{
      .kind = kind,
      .step = point_.step,
      .config = config_,
      .vocabulary_size = vocabularies.source().size(),
      .vocabulary_fingerprint = vocabularies.fingerprint(),
      .text = {.target_lengths = job_.text.target_lengths,
               .tags = job_.text.tags,
               .sources = sources_.valid() ? sources_.get() : SourceProfile{},
               .trained_with = job_.text.trained_with},
      .training = {{.position = point_.position,
                    .applied_steps = replica_.applied_steps(),
                    .data_hash = job_.data.content_hash(),
                    .random_version = kRandomVersion,
                    .attention = replica_.attention(),
                    .stopping = point_.stopping,
                    .validation_hash = job_.validation_hash(),
                    .unreported = metrics_ ? metrics_->unreported() : UnreportedSums{},
                    .loss_scale = replica_.loss_scale(),
                    .seconds = run_seconds()}},
      .validated = validated_};
  const RunCheckpoints checkpoints(job_.run.path());
  const fs::path folder = checkpoints.path_for(point_.step);
  const bool prunes = !is_in_trouble(point_.stopping);
  saver_.start(folder, manifest, replica_.state(), [=, kept = config_.checkpoint] {
    log::info("Saved {}", folder);
    if (prunes) checkpoints.prune(kept.keep, kept.keep_best);
  });
  if (!config_.checkpoint.background) saver_.finish();
  log::info("step {} | checkpoint | training stood still for {:.3f} s", point_.step,
            stalled.seconds());
  since_save_.restart();
}

ExitStatus Trainer::finish() {
  activity::begin(Phase::kSaving, point_.step);
  saver_.finish();
  const bool is_done =
      is_finished(config_.stopping, point_) && !owes_validation() &&
      (is_in_trouble(point_.stopping) || validator().store_tuned_penalty(point_.step));
  activity::begin(Phase::kFinishing, point_.step);
  if (!is_done) {
    world_.on_first_rank(
        [&] { job_.run.write_status(RunState::kStopped, point_.step, *stop_reason_); });
    log::info("Stopped after step {} ({}). The same command goes on from there", point_.step,
              *stop_reason_);
    return kInterrupted;
  }
  fail_if_diverged();
  world_.on_first_rank([&] { job_.run.write_status(RunState::kDone, point_.step); });
  if (has_stopped_early(config_.stopping, point_)) {
    log::info(
        "Early stopping: the validation {} in {} validations",
        config_.validation.best_by == BestBy::kNll ? "loss has not fallen" : "score has not risen",
        point_.stopping.stale_validations);
  }
  log::info("Done after step {}", point_.step);
  return kDone;
}

}  // namespace attend
