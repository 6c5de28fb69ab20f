#pragma once

#include "data/corpus.h"
#include "train/timed/pace_meter.h"
#include "train/validation/validator.h"

// Turns train.minutes into train.steps.
namespace attend {

// How long each part of a run takes, in seconds.
struct Pace {
  double step;
  double full_softmax_step;  // at the end of a run with a sampled softmax; else equal to `step`
  Validator::Seconds validator;
};

Pace pace_of(const Job& job, const PaceMeter& meter, Validator::Seconds validator);

// Returns `config` with the train.steps that end the run, its last validation included, in
// `seconds_left` after step `step`. The learning rate then ends at zero, by train.cooldown_share if
// the schedule would not. Shares of the run are cut so that none begins before `step`: a new run
// with the result therefore repeats the steps so far.
Config with_planned_steps(Config config, const Corpus& corpus, int64_t step, double seconds_left,
                          const Pace& pace);

// Gives the job and its run folder the steps that rank 0 plans. All ranks call it together.
void fix_timed_plan(World& world, Job& job, int64_t step, double seconds_left, const Pace& pace);

}  // namespace attend
