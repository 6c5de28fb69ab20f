#!/usr/bin/env bash
# Trains until the run is done, however many time limits and failures that takes. Give sbatch your
# site's options, and this script the arguments of `attend train`:
#
#   ./run exec sbatch --nodes=4 --gpus-per-node=8 --cpus-per-gpu=4 --time=4:00:00 \
#     slurm/train.sbatch base --data DATA --out RUN
#
# As an array it runs a sweep, a variation a task:
#
#   ./run exec sbatch --array=0-19 ... slurm/train.sbatch sweep table3 --data DATA --out DIR
#
# It also distils, and translates or filters a large text, with the arguments of those commands:
#
#   ./run exec sbatch ... slurm/train.sbatch distil TEACHER --data DATA --out RUN
#   ./run exec sbatch ... slurm/train.sbatch translate MODEL --input TEXT --output FILE
#   ./run exec sbatch ... slurm/train.sbatch filter SRC TGT --output SRC TGT
#
# Each GPU of the job gets a rank. Without GPUs each task does, or else each node.
# Five minutes before the limit the ranks save, and the job puts itself back in the queue.
# ATTEND_MAX_FAILURES (3) failures in a row without a new checkpoint end it; so does scancel.
#SBATCH --job-name=attend-train
#SBATCH --signal=B:USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
set -uo pipefail

# The warning reaches only this shell; the launcher passes it on. SIGTERM means that the job is
# over, and Slurm sends it to the ranks too.
launcher="" warned=false terminated=false
trap 'warned=true; [[ -z $launcher ]] || kill -USR1 "$launcher"' USR1
trap 'terminated=true' TERM

say() { echo "train.sbatch: $*" >&2; }

refuse() {
  say "$@"
  exit 2
}

# An array's last task has the number of the whole array, so a task is named by its index.
job=${SLURM_ARRAY_JOB_ID:-${SLURM_JOB_ID:-}}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}
max_failures=${ATTEND_MAX_FAILURES:-3}
[[ $max_failures =~ ^[0-9]+$ ]] || refuse "ATTEND_MAX_FAILURES must be a whole number"
type -P attend >/dev/null || refuse "attend is not on PATH: submit with ./run exec sbatch"

if [[ ${1:-} == sweep ]]; then
  mapfile -d '' -t variation < <(attend "$@" --arguments-of "${SLURM_ARRAY_TASK_ID:?use --array}")
  ((${#variation[@]} > 0)) || exit 2
  set -- "${variation[@]}"
fi

# value_of OPTION ARGUMENT...
value_of() {
  local option=$1 previous="" argument value=""
  for argument in "${@:2}"; do
    [[ $previous != "$option" ]] || value=$argument
    [[ $argument != "$option"=* ]] || value=${argument#*=}
    previous=$argument
  done
  echo "$value"
}

# $run is the folder with the status.json. A text has one only until its $output is whole.
run="" output=""
if [[ ${1:-} == translate ]]; then
  output=$(value_of --output "$@")
  [[ $output == - || -z $(value_of --input "$@") || -z $output ]] ||
    run=$(realpath -m -- "$output").partial
elif [[ ${1:-} == filter ]]; then
  output=$(value_of --output "$@")
  [[ -n $output ]] || output=$(value_of --scores "$@")
  [[ $output == - || $output == /dev/* || -z $output ]] || run=$(realpath -m -- "$output").partial
else
  run=$(value_of --out "$@")
  [[ ${1:-} == distil || ${1:-} == distill ]] || set -- train "$@"
fi
[[ -n $run && -n ${SLURM_JOB_ID:-} ]] ||
  refuse "usage: sbatch [OPTION]... slurm/train.sbatch CONFIG --data DATA --out RUN [key=value]..." \
    "or: ... slurm/train.sbatch distil TEACHER --data DATA --out RUN [key=value]..." \
    "or: ... slurm/train.sbatch translate MODEL --input TEXT --output FILE [OPTION]..." \
    "or: ... slurm/train.sbatch filter SRC TGT --output SRC TGT [OPTION]..."

# --- The ranks of each node

# Slurm's "2(x3),1" as a line for each node.
expand_counts() {
  tr , '\n' <<<"$1" | awk -F '[(x)]+' '{ for (i = 0; i < (NF > 1 ? $2 : 1); ++i) print $1 }'
}

# "NODE COUNT" for each node. No variable has this: SLURM_GPUS_ON_NODE is of this node alone.
# scontrol says "Nodes=n[1-2] CPU_IDs=0-7 Mem=0 GRES=gpu:a100:2(IDX:0-1),gpu:t4:1(IDX:2)".
gpus_by_node() {
  local names resources count node
  scontrol --details show job "$job" | sed -n 's/^ *Nodes=\([^ ]*\) CPU_IDs=.* GRES=/\1 /p' |
    while read -r names resources; do
      count=$(grep -oE '(^|,)gpu:[^,(]*(\(CNT:[0-9]+)?' <<<"$resources" |
        awk -F : '{ sum += $NF } END { print sum + 0 }')
      for node in $(scontrol show hostnames "$names"); do echo "$node $count"; done
    done
}

# Sets $nodes, $ranks (a count for each of them), $hosts (a node for each rank) and $gpus.
plan_ranks() {
  local -A gpus_of=()
  local node count index cpus
  mapfile -t nodes < <(scontrol show hostnames "$SLURM_JOB_NODELIST")
  mapfile -t cpus < <(expand_counts "$SLURM_JOB_CPUS_PER_NODE")
  mapfile -t ranks < <(expand_counts "${SLURM_TASKS_PER_NODE:-}")
  hosts=() gpus=0
  while read -r node count; do
    gpus_of[$node]=$count
    gpus=$((gpus + count))
  done < <(gpus_by_node)
  if ((gpus == 0 && ${SLURM_GPUS_ON_NODE:-0} > 0)); then
    say "scontrol names no GPUs, so every node is taken to have this one's $SLURM_GPUS_ON_NODE"
    for node in "${nodes[@]}"; do gpus_of[$node]=$SLURM_GPUS_ON_NODE; done
    gpus=$((${#nodes[@]} * SLURM_GPUS_ON_NODE))
  fi

  for index in "${!nodes[@]}"; do
    node=${nodes[index]}
    if ((gpus > 0)); then
      ranks[index]=${gpus_of[$node]:-0}
      ((ranks[index] > 0)) || refuse "$node has none of the job's GPUs: give --gpus-per-node"
      ((cpus[index] >= ranks[index])) ||
        say "$node has ${cpus[index]} CPU(s) for ${ranks[index]} GPUs, which slows training:" \
          "give --cpus-per-gpu=4"
    elif [[ -z ${SLURM_NTASKS:-}${SLURM_NTASKS_PER_NODE:-} ]]; then
      ranks[index]=1
    fi
    for ((count = 0; count < ranks[index]; ++count)); do hosts+=("$node"); done
  done
}

# --- Starting them

# srun would read the job's request for tasks as its own. Without that, a step has all of the job's
# cores and GPUs on each node, and the ranks there share them out.
forget_the_jobs_tasks() {
  unset SLURM_NTASKS SLURM_NPROCS SLURM_NTASKS_PER_{NODE,CORE,SOCKET,GPU,TRES} SLURM_DISTRIBUTION \
    {SLURM,SRUN}_CPUS_PER_TASK SLURM_CPUS_PER_GPU SLURM_TRES_PER_TASK SLURM_{GPU,TRES}_BIND \
    SLURM_GPUS SLURM_GPUS_PER_{NODE,SOCKET,TASK} SLURM_HINT
  export SLURM_CPU_BIND=none
  ((gpus == 0)) || export SLURM_GPUS=$gpus
}

joined() { (IFS=, && echo "$*"); }

become_srun() {
  exec srun --kill-on-bad-exit=1 "--mpi=${SLURM_MPI_TYPE:-pmix}" --overcommit \
    "--ntasks=${#hosts[@]}" --distribution=arbitrary "--nodelist=$(joined "${hosts[@]}")" \
    attend "$@"
}

# mpirun has srun start a daemon on each node, this one too, and those start the ranks.
become_mpirun() {
  local argument
  for argument in "$@"; do
    [[ $argument != : ]] || refuse "mpirun would take what follows ':' for a program: write ./:"
  done
  SLURM_TASKS_PER_NODE=$(joined "${ranks[@]}") SLURM_MPI_TYPE=none \
    exec attend --mpi-program mpirun --allow-run-as-root --stdin none \
    --prtemca prte_launch_agent "attend --mpi-program prted" \
    --prtemca ras_base_launch_orted_on_hn 1 \
    --bind-to none --map-by slot -np "${#hosts[@]}" attend "$@"
}

# The ways to start the ranks, in the order to try them. A second try has a new step number, and so
# is clear of the PMIx socket that Slurm leaves for the first on a node that crashed.
choose_ways() {
  ways=(srun srun mpirun)
  if [[ ${SLURM_MPI_TYPE:-} == none ]]; then
    ways=(mpirun mpirun)
  elif [[ -z ${SLURM_MPI_TYPE:-} && $(srun --mpi=list 2>&1) != *pmix* ]]; then
    say "this Slurm has no PMIx, so mpirun starts the ranks"
    ways=(mpirun mpirun)
  fi
}

# launch WAY ARGUMENT...: runs the ranks, and leaves the launcher's exit status in $exit_status.
launch() {
  if [[ $1 == srun ]]; then become_srun "${@:2}"; else become_mpirun "${@:2}"; fi &
  launcher=$!
  ! $warned || kill -USR1 "$launcher"
  while kill -0 "$launcher" 2>/dev/null; do wait "$launcher"; done
  wait "$launcher"
  exit_status=$?
  launcher=""
}

# --- What came of it

# A translation that fails before its first lines leaves no folder.
failure_files=$run/.failures-of-job
[[ -z $output ]] || failure_files=$(dirname -- "$run")/.${run##*/}.failures-of-job

state() { sed -n 's/^ *"state": "\([a-z]*\)".*/\1/p' <"$run/status.json"; }

# Changes when the ranks have started. Listing a folder makes NFS forget what it missed there.
status_stamp() {
  ls -- "$(dirname -- "$run")" "$run" &>/dev/null
  stat --format='%i %y' -- "$run/status.json" ${output:+"$output"} 2>/dev/null
}

is_done() {
  if [[ -z $output ]]; then
    [[ $(state 2>/dev/null) == "done" ]]
  else
    [[ $(status_stamp) != "$stamp_at_start" && -f $output && ! -e $run/status.json ]]
  fi
}

# For a translation, the lines that are safe. Before a student trains, what it has been taught.
newest_checkpoint() {
  if [[ -n $output ]]; then
    grep -m 1 -s '"lines"' -- "$run/status.json" || echo '  "lines": 0,'
    return
  fi
  local checkpoints=("$run"/checkpoints/step-*[0-9])
  {
    basename -- "${checkpoints[-1]}"
    ls -- "$run/distil" 2>/dev/null
    grep -h -m 1 -s '"lines"' -- "$run"/distil/*.partial/status.json
  } | paste -s -d ' '
}

# Counts the failures since the newest checkpoint appeared, in a file that outlives this attempt.
# Appending comes first, since it finds the file even if this node remembers it as missing.
count_failure() {
  local file=$failure_files-$SLURM_JOB_ID
  if mkdir -p -- "$(dirname -- "$file")" && newest_checkpoint >>"$file"; then
    grep -cxF -- "$(newest_checkpoint)" "$file"
  else
    echo $((${SLURM_RESTART_COUNT:-0} + 1))
  fi
}

# Its GraceTime has begun.
is_preempted() { scontrol show job "$job" | grep -E '^ *Preempt' | grep -qE 'PreemptTime=[0-9]'; }

# From 24.05 on, Slurm applies the site's PreemptMode to a job that ends in its GraceTime. One that
# has requeued itself stays marked as preempted, and never satisfies afterok.
slurm_requeues_after_grace() {
  [[ $(scontrol --version) =~ ([0-9]+)\.[0-9]+ ]] && ((BASH_REMATCH[1] >= 24))
}

# Not after scancel; but after a time limit, should the warning have come too late.
may_requeue() {
  local line
  line=$(scontrol show job "$job" | grep -m 1 '^ *JobState=')
  [[ $line == *Reason=TimeLimit* ]] || { ! $terminated && [[ $line == *JobState=RUNNING* ]]; }
}

requeue() {
  if ! may_requeue || { is_preempted && slurm_requeues_after_grace; }; then
    say "Slurm is ending this job, so it does not requeue itself"
    exit 75
  fi
  say "$1; requeueing"
  scontrol requeue "$job" || exit 1
  exit 75
}

plan_ranks
[[ -z $output ]] || set -- "$1" "--workers=${#hosts[@]}" "${@:2}"
forget_the_jobs_tasks
choose_ways
stamp_at_start=$(status_stamp)
checkpoint_at_start=$(newest_checkpoint)
for try in "${!ways[@]}"; do
  ((try == 0)) || say "the ranks did not start; trying again with ${ways[try]}"
  launch "${ways[try]}" "$@"
  [[ $exit_status != 2 && $(status_stamp) == "$stamp_at_start" ]] || break
  if $warned || $terminated || is_preempted; then break; fi
done

# A launcher blurs the ranks' exit statuses, so the run's own word decides. Only a refusal, which
# leaves the run folder as it was, goes by the status.
((exit_status != 2)) || refuse "attend refused the job; see above"
if is_done && ((exit_status == 0)); then
  rm -f -- "$failure_files"-*
  say "done"
  exit 0
fi
# "stopped" may be an earlier attempt's word, if this one died before it could write any.
if [[ $(state 2>/dev/null) == stopped && $(newest_checkpoint) != "$checkpoint_at_start" ]]; then
  requeue "stopped with a checkpoint"
fi
! is_preempted || requeue "preempted"
failures=$(count_failure)
if ((failures >= 10#$max_failures)); then
  say "giving up after $failures failures without a new checkpoint"
  exit 1
fi
requeue "failure $failures since the last checkpoint"
