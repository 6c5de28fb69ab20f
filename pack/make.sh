#!/usr/bin/env bash
# Packs attend, its GPU tests and its GPU benchmarks for a host without a network, which has only the
# NVIDIA driver and the PyTorch wheel. See docs/gpu-pack.md.
#
#   pack/make.sh [PYTHON [ARCHIVE]]
#
# PYTHON has the same PyTorch wheel as that host. By default the one of env/wheel.yml is installed.
set -euo pipefail

(($# <= 2)) || {
  echo "usage: pack/make.sh [PYTHON [ARCHIVE]]" >&2
  exit 2
}
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=env/install.sh
source "$root/env/install.sh"
(($# > 0)) || install_env wheel
python=${1:-$envs/wheel/bin/python}
archive=$(realpath -m "${2:-$root/build/attend-gpu-pack.tar.xz}")
wheels=$("$python" -c 'import importlib.util as u, os; print(os.path.dirname(os.path.dirname(u.find_spec("torch").origin)))')

install_env pack
build=$(make_build_folder pack)
pack=$build/attend-gpu-pack
share_compiler_cache
export ATTEND_PREFIX=$envs/pack
export PATH=$ATTEND_PREFIX/bin:$PATH

cmake -S "$root" -B "$build" --preset cuda --log-level=WARNING -DATTEND_PACK=ON \
  -DCMAKE_PREFIX_PATH="$wheels/torch;$wheels/nvidia/nccl;$ATTEND_PREFIX" \
  -Dnccl_LIBRARY="$wheels/nvidia/nccl/lib/libnccl.so.2" \
  -DCMAKE_EXE_LINKER_FLAGS=-Wl,--allow-shlib-undefined
cmake --build "$build" --parallel "$(nproc)" \
  --target attend attend-demo-corpus attend-bench-gpu-gemms gpu_test

rm -rf "$pack"
cmake --install "$build" --prefix "$pack" --strip >/dev/null
find "$pack/libexec/attend/lib" -type f -name '*.so*' \
  -exec "$(uname -m)-conda-linux-gnu-strip" --strip-unneeded {} +

tar -C "$build" -cf - attend-gpu-pack | xz -T0 >"$archive"
bytes=$(stat -c %s "$archive")
echo "Wrote $archive, $((bytes / 1000000)) MB. On the GPU host: tar xf it, and run attend-gpu-pack/check.sh"
((bytes < 40000000)) || fail 1 "that is more than the 40 MB that the pack may have"
