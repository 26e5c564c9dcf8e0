# shellcheck shell=bash
# Compilers and libraries from conda-forge, which builds them for glibc 2.17.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../scripts/common.sh"

if [[ $(uname -m) != x86_64 ]]; then
  echo "${0##*/} works only on x86-64." >&2
  exit 2
fi
if ! command -v micromamba >/dev/null; then
  echo "${0##*/} needs micromamba on the PATH, to install a compiler and libraries from conda-forge." >&2
  exit 2
fi

# conda_prefix DIRECTORY PACKAGE_OR_OPTION...: installs them there, unless that has been done.
conda_prefix() {
  local prefix=$1 log
  shift
  [[ $(cat "$prefix/asked" 2>/dev/null) != "$*" ]] || return 0
  echo "Installing from conda-forge into $prefix" >&2
  rm -rf "$prefix"
  if ! log=$(CONDA_OVERRIDE_GLIBC=2.17 micromamba create --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" 2>&1); then
    echo "$log" >&2
    return 1
  fi
  echo "$*" >"$prefix/asked"
}
