# shellcheck shell=bash
# Installs conda environments, for scripts that have set $root to the checkout.

envs=${ATTEND_ENVS:-${root:?}/.envs}

fail() {
  echo "error: $2" >&2
  exit "$1"
}

# Prints what the environment NAME holds on x86-64.
x86_spec() {
  case $1 in
    cuda13) cat "$root/env/cuda.yml" ;;
    cuda12) sed -e 's/=13\.0$/=12.9/' -e 's/cuda130/cuda129/' "$root/env/cuda.yml" ;;
    # Less what the PyTorch wheel supplies, so that no header of another version is met.
    pack) grep -v -e libtorch -e nccl "$root/env/cuda.yml" ;;
    *) cat "$root/env/$1.yml" ;;
  esac
}

# The same on this machine. For Arm, LibTorch is built on a generic BLAS in the place of MKL.
env_spec() {
  local machine
  machine=$(uname -m)
  case $machine in
    x86_64) x86_spec "$1" ;;
    aarch64) x86_spec "$1" | sed 's/_mkl\*$/_generic*/' ;;
    *) fail 1 "attend builds on x86_64 and aarch64, and this machine is $machine" ;;
  esac
}

# A cluster may share one folder between x86 login nodes and Arm compute nodes.
check_env_is_for_this_machine() {
  local machine compiler
  machine=$(uname -m)
  for compiler in "$envs/$1"/bin/*-conda-linux-gnu-gcc; do
    [[ ! -e $compiler || ${compiler##*/} == "$machine"-* ]] ||
      fail 1 "$envs/$1 is for another kind of processor than this $machine: build on the kind of \
node that will run attend, and keep a checkout for each kind"
  done
}

# install_env NAME: creates that environment, and again whenever its list changes.
install_env() {
  local prefix=$envs/$1 spec=$envs/$1.yml wanted tool
  wanted=$(env_spec "$1") || exit
  cmp -s - "$prefix/.installed.yml" <<<"$wanted" && return
  tool=$(type -P micromamba || type -P mamba || type -P conda || echo "${MAMBA_EXE:-${CONDA_EXE:-}}")
  [[ -n $tool ]] || fail 1 "attend installs its compiler and libraries with micromamba, mamba or \
conda, and found none. micromamba is one file and needs no root: get it as \
https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html says, then run \
this again."
  echo "Installing the $1 environment into $prefix" >&2
  rm -rf "$prefix"
  mkdir -p "$envs"
  echo "$wanted" >"$spec"
  # micromamba would keep its downloads, 25 GB with CUDA, in the home folder, whose quota is small
  # on a cluster. It also aborts if its folder there was emptied to make room.
  [[ $tool != */micromamba ]] || local -x MAMBA_ROOT_PREFIX=${MAMBA_ROOT_PREFIX:-$envs/mamba}
  # The override lets a login node without a driver install the CUDA packages.
  CONDA_OVERRIDE_CUDA=13.0 "$tool" env create --yes --prefix "$prefix" --file "$spec" \
    &>"$prefix.log" || fail 1 "installing failed:"$'\n'"$(tail -n 20 "$prefix.log")"
  mv "$spec" "$prefix/.installed.yml"
}

# make_build_folder NAME: makes build/NAME, and prints where that really lies, which is inside the
# environment NAME. From there every environment's headers have the same relative paths. So ccache
# compiles a file once for all the builds in which it comes out the same, as most do.
make_build_folder() {
  local link=$root/build/$1 folder=$root/.envs/$1/build
  if [[ ! -L $link || ! -d $link ]]; then
    rm -rf "$link" "$folder"
    mkdir -p "$root/build" "$folder"
    ln -s "../.envs/$1/build" "$link"
  fi
  echo "$folder"
}

share_compiler_cache() {
  # Each environment has its own copy of a compiler, so they are told apart by their versions.
  export CCACHE_BASEDIR=$root CCACHE_COMPILERCHECK='%compiler% --version'
}
