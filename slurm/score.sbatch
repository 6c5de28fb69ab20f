#!/usr/bin/env bash
# Averages a finished run's last N checkpoints into RUN/average-N, translates SOURCE with that into
# RUN/average-N.out, and leaves the score in RUN/average-N.score.json:
#
#   ./run exec sbatch --gpus=1 --dependency=afterok:TRAINING_JOB slurm/score.sbatch RUN N SOURCE REFERENCE...
#SBATCH --job-name=attend-score
#SBATCH --nodes=1
#SBATCH --ntasks=1
set -euo pipefail

(($# >= 4)) || {
  echo "usage: sbatch [OPTION]... slurm/score.sbatch RUN N SOURCE REFERENCE..." >&2
  exit 2
}
run=$1 last=$2 source=$3
shift 3
is_done() { grep -qs '"state": "done"' -- "$run/status.json"; }
# This node may remember the file as missing, from before another wrote it. attend looks again.
is_done || attend inspect -- "$run" &>/dev/null || true
is_done || {
  echo "$run is not done: see its status.json" >&2
  exit 1
}

# Made anew each time, since the run may have been trained further.
model=$run/average-$last
rm -rf -- "$model.new"
attend average --last "$last" --out "$model.new" -- "$run"
rm -rf -- "$model"
mv -- "$model.new" "$model"
attend translate --input "$source" --output "$model.out" -- "$model"
attend score --input "$model.out" --json -- "$@" | tee -- "$model.score.json"
