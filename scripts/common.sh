# shellcheck shell=bash
# What the other scripts share: the packages that each job needs, and building.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# shellcheck disable=SC2034 # used by the scripts that read this file
{
  build_packages=(gcc libc6-dev make cmake pkg-config libhwloc-dev libnuma-dev libncurses-dev libjansson-dev libdw-dev libzydis-dev)
  test_packages=(ninja-build g++ gfortran clang libomp-dev libcmocka-dev libvterm-dev libseccomp-dev libopenblas0-pthread libopenmpi-dev openmpi-bin libmpich-dev mpich numactl strace locales groff-base dpkg-dev file)
  x86_packages=(qemu-system-x86 busybox-static cpio likwid qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross)
}

is_installed() {
  # By what it provides, too: pkg-config is only a name for pkgconf on newer systems.
  dpkg-query -W -f '${db:Status-Abbrev} ${Package}, ${Provides},\n' | grep '^ii' | grep -E " ${1//+/[+]}( \([^)]*\))?," >/dev/null
}

# Installs whichever of the packages are missing. Without the right to, it lists them and fails.
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu. If the build fails, install your system's: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package; do is_installed "$package" || missing+=("$package"); done
  ((${#missing[@]})) || return 0
  if ((EUID)); then
    as_root=(sudo)
    if ! command -v sudo >/dev/null || ! { sudo -n true 2>/dev/null || { [[ -t 0 ]] && sudo -v; }; }; then
      echo "Packages are missing. Ask for: apt-get install ${missing[*]}" >&2
      return 1
    fi
  fi
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# build DIRECTORY [CMAKE OPTION]...: quiet, unless it fails.
build() {
  local directory=$root/$1 jobs
  shift
  jobs=$(nproc)
  ((jobs <= 8)) || jobs=8 # this may be a login node
  [[ -x $directory/numawhy ]] || echo "Building in $directory" >&2
  mkdir -p "$directory"
  if ! { cmake -S "$root" -B "$directory" "$@" && cmake --build "$directory" --parallel "$jobs"; } >"$directory/log" 2>&1; then
    cat "$directory/log" >&2
    return 1
  fi
}

# run_tests test|asan|tsan [CTEST OPTION]...
run_tests() {
  local options=(-DNUMAWHY_TESTS=ON -DNUMAWHY_WERROR="${CI:-OFF}") launcher=()
  case $1 in
    test) [[ ${CI:-} ]] && options+=(-UCMAKE_CUDA_ARCHITECTURES) || options+=(-DCMAKE_CUDA_ARCHITECTURES=80) ;;
    asan) options+=('-DNUMAWHY_SANITIZE=address,undefined') ;;
    tsan) options+=(-DNUMAWHY_SANITIZE=thread -DNUMAWHY_MPI=OFF) ;;
  esac
  CMAKE_GENERATOR=Ninja build "build/$1" "${options[@]}"
  # Older sanitizers cannot cope with the address randomisation of newer kernels.
  if [[ $1 != test ]] && setarch -R true 2>/dev/null; then launcher=(setarch -R); fi
  (cd "$root/build/$1" && "${launcher[@]}" ctest --output-on-failure --parallel 2 "${@:2}")
}
