#!/usr/bin/env bash
# The whole job on a synthetic corpus, in the folder $1. `./run demo` builds attend and calls this.
set -euo pipefail

config=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)/config.yaml
mkdir -p "$1"
cd "$1"
rm -rf corpus data run model test.out
cp "$config" config.yaml

step() {
  printf '\n$ %s\n' "$*"
  "$@"
}

# NCCL wants a GPU for each rank, and the demo has two ranks wherever it runs.
step attend-demo-corpus corpus
step attend prepare --train corpus/train.{en,de} --valid corpus/valid.{en,de} --vocab-size 1200 --out data
step attend train config.yaml --data data --out run --workers 2 comm.backend=mpi
step attend average run --last 3 --out model
step attend translate model --input corpus/test.en --output test.out

printf '\nSome of the held-out sentences:\n'
for line in 1 2 3 4; do
  printf '\n  English    %s\n  attend     %s\n  reference  %s\n' "$(sed -n "${line}p" corpus/test.en)" \
    "$(sed -n "${line}p" test.out)" "$(sed -n "${line}p" corpus/test.de)"
done
step attend score corpus/test.de --input test.out

cat <<EOF

The corpus is synthetic, from a small grammar, so this score says that attend works and nothing
about real text. Everything is in $PWD. With your own data:

  ./run exec attend prepare --train train.en train.de --valid valid.en valid.de --vocab-size 8000 --out my-data
  ./run exec attend train tiny --data my-data --out my-run --workers 2    # or base, or big
  ./run exec attend average my-run --last 3 --out my-model
  ./run exec attend translate my-model --input test.en --output test.out
  ./run exec attend score test.de --input test.out
EOF
