#!/usr/bin/env bash
# Trains until the run is done, however many time limits and failures that takes. Give sbatch your
# site's options, and this script the arguments of `attend train`:
#
#   ./run exec sbatch --nodes=4 --gpus-per-node=8 --time=4:00:00 slurm/train.sbatch base --data DATA --out RUN
#
# As an array it runs a sweep, a variation a task:
#
#   ./run exec sbatch --array=0-19 ... slurm/train.sbatch sweep table3 --data DATA --out DIR
#
# Five minutes before the limit the ranks save, and the job puts itself back in the queue.
# ATTEND_MAX_FAILURES (3) failures in a row without a new checkpoint end it; so does scancel.
#SBATCH --job-name=attend-train
#SBATCH --signal=B:USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
set -uo pipefail

say() { echo "train.sbatch: $*" >&2; }

# An array's last task has the number of the whole array, so a task is named by its index.
job=${SLURM_ARRAY_JOB_ID:-${SLURM_JOB_ID:-}}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}

if [[ ${1:-} == sweep ]]; then
  mapfile -d '' -t variation < <(attend "$@" --arguments-of "${SLURM_ARRAY_TASK_ID:?use --array}")
  ((${#variation[@]} > 0)) || exit 2
  set -- "${variation[@]}"
fi

run=
previous=
for argument in "$@"; do
  [[ $previous != --out ]] || run=$argument
  [[ $argument != --out=* ]] || run=${argument#--out=}
  previous=$argument
done
[[ -n $run && -n ${SLURM_JOB_ID:-} ]] || {
  say "usage: sbatch [OPTION]... slurm/train.sbatch CONFIG --data DATA --out RUN [key=value]..."
  exit 2
}

state() { sed -n 's/^ *"state": "\([a-z]*\)".*/\1/p' <"$run/status.json"; }

newest_checkpoint() {
  local checkpoints=("$run"/checkpoints/step-*[0-9])
  basename -- "${checkpoints[-1]}"
}

# Runs the ranks, and leaves srun's exit status in $exit_status.
train() {
  local options=(--kill-on-bad-exit=1 "--mpi=${SLURM_MPI_TYPE:-pmix}") step
  if [[ -z ${SLURM_NTASKS:-}${SLURM_NTASKS_PER_NODE:-} ]]; then
    options+=("--ntasks-per-node=${SLURM_GPUS_ON_NODE:-1}")
  fi
  [[ -z ${SLURM_CPUS_PER_TASK:-} ]] || options+=("--cpus-per-task=$SLURM_CPUS_PER_TASK")
  PMIX_MCA_psec=${PMIX_MCA_psec:-native} srun "${options[@]}" attend train "$@" &
  step=$!
  # The warning reaches only this shell; srun passes it on. SIGTERM means that the job is over,
  # and Slurm sends it to the ranks too. After a preemption it requeues the job itself.
  trap 'kill -USR1 "$step"' USR1
  trap 'terminated=true' TERM
  while kill -0 "$step" 2>/dev/null; do wait "$step"; done
  wait "$step"
  exit_status=$?
  trap '' USR1
}

# Counts the failures since the newest checkpoint appeared, in a file that outlives this attempt.
count_failure() {
  local file=$run/.failures-of-job-$SLURM_JOB_ID checkpoint="" count=0
  [[ ! -f $file ]] || read -r checkpoint count <"$file"
  [[ $checkpoint == "$(newest_checkpoint)" ]] || count=0
  echo "$(newest_checkpoint) $((count + 1))" >"$file" || count=999
  echo $((count + 1))
}

# Not after scancel; but after a time limit, should the warning have come too late.
may_requeue() {
  local line
  line=$(scontrol show job "$job" | grep -m 1 '^ *JobState=')
  [[ $line == *Reason=TimeLimit* ]] || { ! $terminated && [[ $line == *JobState=RUNNING* ]]; }
}

requeue() {
  if ! may_requeue; then
    say "Slurm is ending this job, so it does not requeue itself"
    exit 75
  fi
  say "$1; requeueing"
  scontrol requeue "$job" || exit 1
  exit 75
}

terminated=false
checkpoint_at_start=$(newest_checkpoint)
train "$@"

# srun blurs the ranks' exit statuses, so the run's own word decides. Only a refusal, which leaves
# the run folder as it was, goes by the status.
if ((exit_status == 2)); then
  say "attend refused the job; see above"
  exit 2
fi
if [[ $(state 2>/dev/null) == "done" ]] && ((exit_status == 0)); then
  rm -f "$run"/.failures-of-job-*
  say "done"
  exit 0
fi
# "stopped" may be an earlier attempt's word, if this one died before it could write any.
if [[ $(state 2>/dev/null) == stopped && $(newest_checkpoint) != "$checkpoint_at_start" ]]; then
  requeue "stopped with a checkpoint"
fi
failures=$(count_failure)
if ((failures >= ${ATTEND_MAX_FAILURES:-3})); then
  say "giving up after $failures failures without a new checkpoint"
  exit 1
fi
requeue "failure $failures since the last checkpoint"
