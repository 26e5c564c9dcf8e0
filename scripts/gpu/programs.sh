# shellcheck shell=bash disable=SC2034,SC2154 # gpu-check's files share their variables
# Where gpu-check's programs come from: the user, a build, or a bundle.

toolkit=${CUDA_HOME:-/usr/local/cuda}

give_up() {
  printf 'gpu-check: %s\n' "$@" >&2
  exit 2
}

# build_programs NAME [CMAKE OPTION]...
build_programs() {
  # shellcheck source=scripts/common.sh
  source "$here/common.sh" || give_up "there is no numawhy beside this script"
  programs=$root/build/$1
  build "build/$1" "${@:2}" || give_up "numawhy cannot be built here. It needs: ${build_packages[*]}" \
    "Or run 'scripts/gpu-check --pack FILE.tar.gz' on a machine that has them, and bring that file."
}

# Code for every architecture takes minutes longer to compile than code for the cards that are here.
build_for_these_cards() {
  local cards
  cards=$(timeout 20 nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null |
    sed -n 's/^\([0-9]*\)\.\([0-9]\)$/\1\2/p' | sort -u | paste -sd ';')
  build_programs gpu -DCMAKE_CUDA_ARCHITECTURES="$cards"
}

# Sets numawhy, numawhy_mpi and launcher.
find_programs() {
  export PATH=$PATH:$toolkit/bin LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$toolkit/lib64
  programs=$here
  [[ ${NUMAWHY:-} || -x $here/numawhy ]] || build_for_these_cards
  numawhy=$(command -v "${NUMAWHY:-$programs/numawhy}") || give_up "NUMAWHY names no program"
  numawhy_mpi=${NUMAWHY_MPI:-${numawhy%/*}/numawhy-mpi}
  # Open MPI's leave to run as root, as in a container, and to put two ranks on one core.
  launcher=(env OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1 "${MPIEXEC:-mpiexec}" --bind-to none)
  if [[ -x $here/bin/mpiexec.hydra && ! ${MPIEXEC:-} ]]; then
    launcher=(env "LD_LIBRARY_PATH=$here/lib:$LD_LIBRARY_PATH" 'UCX_TLS=self,sm'
      "$here/bin/mpiexec.hydra" -launcher fork -rmk user -localhost 127.0.0.1)
  fi
  if [[ -d $here/terminfo ]]; then export PATH=$PATH:$here/bin TERMINFO_DIRS=$here/terminfo:; fi
}

# The C and C++ libraries stay the other machine's, so they must be no older than this one's.
copy_libraries() {
  local libraries
  mapfile -t libraries < <(ldd "${@:2}" |
    awk '$3 ~ /^\// && $1 !~ /^lib(c|m|dl|rt|util|resolv|pthread|gcc_s|stdc\+\+)\.so/ && !seen[$1]++ { print $3 }')
  mkdir "$1"
  cp "${libraries[@]}" "$1"
}

# MPICH is taken because it works from any directory, which Open MPI does not.
pack() {
  local mpi=OFF bundle terminfo
  if command -v mpicc.mpich >/dev/null; then mpi=ON; else echo "gpu-check: without MPICH, the bundle has no MPI" >&2; fi
  # shellcheck disable=SC2016 # for the loader to expand
  build_programs bundle -DNUMAWHY_MPI=$mpi -DMPI_EXECUTABLE_SUFFIX=.mpich -DCMAKE_{BUILD,INSTALL}_RPATH='$ORIGIN/lib'
  [[ $("$programs/numawhy" --version) == *'GPU: CUDA'* ]] || give_up "the CUDA toolkit, 12 or later, was not found"
  set -e
  trap 'give_up "the bundle could not be made"' EXIT
  bundle=$programs/gpu-check
  rm -rf "$bundle"
  mkdir -p "$bundle"/{bin,terminfo/v}
  cp -r "$here/gpu-check" "$here/gpu" "$programs/numawhy" "$bundle"
  cp "$(command -v script)" "$bundle/bin"
  for terminfo in {,/usr}/lib/terminfo/v/vt100 /usr/share/terminfo/v/vt100; do
    [[ ! -e $terminfo ]] || cp "$terminfo" "$bundle/terminfo/v"
  done
  if [[ $mpi == ON ]]; then
    cp "$programs/numawhy-mpi" "$bundle"
    cp "$(command -v mpiexec.hydra)" "$(command -v hydra_pmi_proxy)" "$bundle/bin"
  fi
  copy_libraries "$bundle/lib" "$bundle"/numawhy* "$bundle"/bin/*
  commit >"$bundle/commit" || true
  tar -czf "$1" -C "$programs" gpu-check
  trap - EXIT
  du -h "$1"
}

commit() { cat "$here/commit" 2>/dev/null || git -C "$here" describe --always --dirty; }
