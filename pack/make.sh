#!/usr/bin/env bash
# Packs attend, its GPU tests, the demo and the GPU benchmark for a host without a network, which
# has only the NVIDIA driver and the PyTorch wheel. See docs/gpu.md.
#
#   pack/make.sh PYTHON [ARCHIVE]     PYTHON has the same PyTorch wheel (2.11, cu130) as that host
set -euo pipefail

(($# == 1 || $# == 2)) || {
  echo "usage: pack/make.sh PYTHON [ARCHIVE]" >&2
  exit 2
}
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=env/install.sh
source "$root/env/install.sh"
archive=$(realpath -m "${2:-$root/build/attend-gpu-pack.tar.xz}")
wheels=$("$1" -c 'import importlib.util as u, os; print(os.path.dirname(os.path.dirname(u.find_spec("torch").origin)))')
build=$root/build/pack
pack=$build/attend-gpu-pack

install_env pack
export ATTEND_PREFIX=$envs/pack CCACHE_BASEDIR=$root
export PATH=$ATTEND_PREFIX/bin:$PATH
wheel_libraries=$(printf '%s:' "$wheels"/torch/lib "$wheels"/nvidia/*/lib)

cmake -S "$root" -B "$build" --preset cuda --log-level=WARNING \
  -DCMAKE_PREFIX_PATH="$wheels/torch;$wheels/nvidia/nccl;$ATTEND_PREFIX" \
  -Dnccl_LIBRARY="$wheels/nvidia/nccl/lib/libnccl.so.2" \
  -DCMAKE_EXE_LINKER_FLAGS="-Wl,--allow-shlib-undefined,--enable-new-dtags"
cmake --build "$build" --parallel "$(nproc)" --target attend attend-demo-corpus gpu_test

rm -rf "$pack"
mkdir -p "$pack"/{bin,lib,share,etc,demo,bench}
cp "$build"/bin/{attend,attend-demo-corpus,gpu_test} "$ATTEND_PREFIX"/bin/{mpirun,prterun,prted} "$pack/bin"
cp -r "$ATTEND_PREFIX"/share/{openmpi,prte,pmix} "$pack/share"
cp "$ATTEND_PREFIX/etc/openmpi-mca-params.conf" "$pack/etc"
cp -r "$ATTEND_PREFIX/lib/pmix" "$pack/lib"
cp "$root"/demo/{demo.sh,config.yaml} "$pack/demo"
cp "$root"/bench/{gpu_speed,torch_peer,wmt_like}.py "$pack/bench"
cp "$root/pack/check.sh" "$root/LICENSE" "$pack"

# Every library that would come from the environment rather than from the wheel or the system.
LD_LIBRARY_PATH=$wheel_libraries$ATTEND_PREFIX/lib ldd "$pack"/bin/* |
  awk -v prefix="$ATTEND_PREFIX/" '$2 == "=>" && index($3, prefix) == 1 { print $1 }' | sort -u |
  while read -r library; do cp -L "$ATTEND_PREFIX/lib/$library" "$pack/lib"; done
"$(uname -m)-conda-linux-gnu-strip" --strip-unneeded "$pack"/bin/{attend,attend-demo-corpus,gpu_test} \
  "$pack"/lib/lib{stdc++,gcc_s}.so*

tar -C "$build" -cf - attend-gpu-pack | xz -T0 >"$archive"
megabytes=$(($(stat -c %s "$archive") / 1000000))
echo "Wrote $archive, $megabytes MB. On the GPU host: tar xf it, and run attend-gpu-pack/check.sh"
((megabytes < 50)) || fail 1 "that is more than the 50 MB that the pack may have"
