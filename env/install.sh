# shellcheck shell=bash
# Installs conda environments, for scripts that have set $root to the checkout.

envs=${ATTEND_ENVS:-${root:?}/.envs}

fail() {
  echo "error: $2" >&2
  exit "$1"
}

# install_env NAME [FILE]: creates the environment of env/NAME.yml, and again whenever that changes.
install_env() {
  local spec=${2:-$root/env/$1.yml} prefix=$envs/$1 tool
  cmp -s "$spec" "$prefix/.installed.yml" && return
  tool=$(type -P micromamba || type -P mamba || type -P conda || echo "${MAMBA_EXE:-${CONDA_EXE:-}}")
  [[ -n $tool ]] || fail 1 "attend installs its compiler and libraries with micromamba, mamba or \
conda, and found none. micromamba is one file and needs no root: get it as \
https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html says, then run \
this again."
  echo "Installing the $1 environment into $prefix" >&2
  rm -rf "$prefix"
  mkdir -p "$envs"
  # The override lets a login node without a driver install the CUDA packages.
  CONDA_OVERRIDE_CUDA=13.0 "$tool" env create --yes --prefix "$prefix" --file "$spec" \
    &>"$prefix.log" || fail 1 "installing failed:"$'\n'"$(tail -n 20 "$prefix.log")"
  cp "$spec" "$prefix/.installed.yml"
}
