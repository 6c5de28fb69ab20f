#!/usr/bin/env bash
# Prepares data on one node, with the arguments of `attend prepare`:
#
#   ./run exec sbatch --cpus-per-task=16 --time=1:00:00 slurm/prepare.sbatch --train SRC TGT --out DATA
#SBATCH --job-name=attend-prepare
#SBATCH --nodes=1
#SBATCH --ntasks=1
exec attend prepare "$@"
