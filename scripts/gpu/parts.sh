# shellcheck shell=bash disable=SC2034,SC2154 # gpu-check's files share their variables
# What gpu-check runs: a function for each part.

# sized USUAL SMALL
sized() { if $small; then echo "$2"; else echo "$1"; fi; }

note_versions() {
  local soon=(timeout 20)
  note numawhy "${soon[@]}" "$numawhy" --version
  note commit commit
  note system uname -a
  note libc getconf GNU_LIBC_VERSION
  note processor lscpu
  note driver cat /proc/driver/nvidia/version
  note gpus "${soon[@]}" nvidia-smi --query # with the driver's version, and all clocks and limits
  note nvcc "${soon[@]}" nvcc --version
  note compute_sanitizer "${soon[@]}" compute-sanitizer --version
}

find_gpu() {
  run=("$numawhy" run --format json)
  smallest=(axpy --size 1 --gpu resident --time 0.001)
  step 'the GPU' 60 "${run[@]}" "${smallest[@]}"
  gpu_verdict=$verdict
}

# Without a GPU, a part says so once.
need_gpu() { [[ $gpu_verdict != could-not-run ]] || cannot_run "${1:-all steps}" 'no GPU can be used'; }

# check_kernels NAME KNOBS...: `run` checks each result. `wrapper` goes before the program.
check_kernels() { step "$1" 90 "${wrapper[@]}" "${run[@]}" --time 0.001 --threads 2 "${@:2}"; }

# every_kernel PREFIX IMPLS BATCHES ELEMENTS SHAPES PANELS
every_kernel() {
  local types=(--sweep 'type=f64,f32')
  check_kernels "${1}axpy" axpy --sweep gpu=resident,copy "${types[@]}" --sweep impl="$2" --sweep size="$4"
  check_kernels "${1}gemm" gemm --gpu resident "${types[@]}" --sweep impl="$2" --sweep size="$5"
  check_kernels "${1}gemv" gemv --gpu resident --size "$6" "${types[@]}" --sweep impl=tuned,plain
  check_kernels "${1}batches" gemv --gpu copy --size "$6" --batch-count 200 --sweep batch="$3"
  check_kernels "${1}bicgstab" bicgstab --size "$6" --sweep gpu=resident,copy --sweep batch=fused,grouped
}

part_results() {
  local wrapper=() panels
  panels=$(sized 600 100)
  need_gpu || return
  every_kernel '' tuned,plain,blas single,padded,variable,grouped "1,5,1009,$(sized 70001,10000019 9001)" \
    "1,2x131x3,5x3x601$(sized ,133x1x37,1160x129x35,1031x1033x517 '')" "$panels"
  check_kernels 'batches in f32' gemv --gpu resident --size "$panels" --type f32 --sweep batch=padded,variable,grouped
  check_kernels 'bicgstab in f32' bicgstab --gpu resident --size "$panels" --type f32
  check_kernels 'host memory' --gpu copy --size 70 --sweep workload=axpy,gemm,gemv --sweep host-memory=pinned,pageable
  check_kernels 'a third array' axpy --size 9001 --gpu copy --store separate
  check_kernels 'all cards' --size "$panels" --gpu resident --device all --sweep workload=axpy,gemm,gemv,bicgstab
  check_kernels 'off and on again' --size 70 --rounds 2 --sweep workload=axpy,gemm,bicgstab --sweep gpu=resident,off,copy
  check_kernels 'cuBLAS off and on again' axpy --size 70 --rounds 2 --sweep gpu=resident,off --impl blas
}

part_sanitizer() {
  local tool wrapper sanitizer=(compute-sanitizer --error-exitcode "$sanitizer_status" --log-file "$work/log")
  need_gpu || return
  command -v compute-sanitizer >/dev/null || cannot_run 'all steps' 'compute-sanitizer was not found' || return
  attempt attaching 60 "${sanitizer[@]}" "${run[@]}" "${smallest[@]}"
  # Only a finding in a kernel has a line "at KERNEL". Any other failure is the tool's own.
  if [[ $verdict == wrong && $gpu_verdict == ok ]] && ! grep -qs '^=* *at ' "$work/log"; then
    verdict=could-not-run reason="compute-sanitizer cannot attach: $(grep -s -m 1 -i error "$work/log")"
  fi
  conclude || [[ $verdict == wrong ]] || return
  for tool in memcheck racecheck initcheck synccheck; do
    wrapper=("${sanitizer[@]}" --tool "$tool")
    # cuBLAS is not ours to check.
    every_kernel "$tool of " tuned,plain padded,variable,grouped 1009 "$(sized 133x131x37,5x3x601 5)" "$(sized 400 20)"
  done
}

# measure NAME KNOBS...: sets `rates` to the GB/s of each result.
measure() {
  step "$1" 120 "${run[@]}" --threads "$(sized all 2)" --time "$(sized 0.3 0.001)" --rounds "$(sized 3 1)" "${@:2}"
  mapfile -t rates < <(values "results.[0-9]+.${rate:-gbs}")
}

ratio() { figure "$1" 'a / b' "${2:-}" "${3:-}" "${@:4}"; }

# against_cublas WORKLOAD SIZE RATE UNIT TARGET...: only f64 has the target.
against_cublas() {
  local rate=$3 target=("${@:5}") type
  for type in f64 f32; do
    measure "$1 $type" "$1" --gpu resident --size "$2" --type $type --sweep impl=tuned,blas
    ratio "$1 $type over cuBLAS, in $4" "${rates[0]:-}" "${rates[1]:-}" "${target[@]}"
    target=()
  done
}

of_the_matrix() {
  local matrix=(--mesh sphere --size "$(sized 100000 500)" --gpu resident) fused copy batch
  measure 'fused gemv' gemv "${matrix[@]}" --sweep type=f64,f32
  fused=${rates[0]:-} copy=$(values results.0.offload.limits.gbs)
  ratio 'fused gemv f64 over a copy within the card, in GB/s' "$fused" "$copy" '>= 0.8' 0.95
  ratio 'fused gemv f32 over a copy within the card, in GB/s' "${rates[1]:-}" "$copy"
  measure 'the solver' bicgstab "${matrix[@]}"
  # The two are separate runs, so another user or a changing clock can set them apart.
  [[ $source != measured ]] || awk -v a="${rates[0]:-0}" -v b="${fused:-0}" 'BEGIN { exit a > 1.03 * b }' ||
    cannot_run "the solver's time" 'the solver ran faster than its products alone, so repeat this part'
  figure "the solver's time outside its products, by GB/s" '1 - a / b' "${rates[0]:-}" "$fused" '< 0.15' 0.05
  # One by one, since the padded matrix may not fit.
  for batch in grouped variable padded single; do
    measure "$batch gemv" gemv "${matrix[@]}" --batch $batch --rounds 1 &&
      ratio "fused gemv over $batch, in GB/s" "$fused" "${rates[0]:-}"
  done
}

part_speed() {
  local rates
  need_gpu || return
  # The clocks under load: an idle card runs at a fraction of them.
  timeout 3600 nvidia-smi --format=csv --loop=1 >>"$work/clocks" 2>/dev/null </dev/null \
    --query-gpu=timestamp,index,clocks.sm,clocks.mem,power.draw,temperature.gpu,clocks_throttle_reasons.active &
  monitor=$!
  against_cublas axpy "$(sized 2^28 2^15)" gbs GB/s '>= 0.98' 1.02
  against_cublas gemm "$(sized 8192 64)" gflops GFLOP/s '>= 0.8' 0.95
  of_the_matrix
  measure 'axpy with copies' axpy --gpu copy --size "$(sized 2^26 2^12)" --sweep host-memory=pinned,pageable
  ratio 'axpy with copies, pinned over pageable, in GB/s' "${rates[0]:-}" "${rates[1]:-}"
  stop monitor
}

part_explorer() {
  need_gpu || return
  command -v script >/dev/null || cannot_run 'the key g' "the program 'script' of util-linux was not found" || return
  step 'the key g' 60 "$here/gpu/press-g" "$numawhy" "$work/recording" "$(sized 2^24 8192)"
}

part_nvml() {
  need_gpu || return
  attempt 'name and memory' 60 "${run[@]}" axpy --size 1 --gpu resident --time "$(sized 2 0.2)"
  if [[ $verdict == ok ]] && ! has_value 'machine.gpus.[0-9]+.bytes' '[1-9][0-9]*'; then
    verdict=could-not-run reason='NVML is not installed, or tells nothing'
  fi
  conclude || return
  attempt 'the load, by doctor' 60 "$numawhy" doctor --format json --out "$work/out" --force -- \
    sh -c 'exec "$@" >&2' sh "$numawhy" run axpy --size "$(sized 2^26 8192)" --gpu resident --time "$(sized 4 1)"
  if [[ $verdict == ok ]] && ! has_value 'gpus.[0-9]+.busy' '(1|0\.0*[1-9])[0-9.]*'; then
    verdict=could-not-run reason='NVML tells no load'
  fi
  conclude
}

# on_ranks NAME KNOBS...
on_ranks() {
  attempt "$1" 60 "${launcher[@]}" -n 2 "$numawhy_mpi" run --format json --threads 1 --time "$(sized 0.3 0.001)" "${@:2}"
}

part_mpi() {
  local size=(--size "$(sized 20000 200)")
  [[ -x $numawhy_mpi ]] || cannot_run 'all steps' 'numawhy-mpi was not built' || return
  on_ranks 'bicgstab on the CPUs' bicgstab "${size[@]}"
  # A launcher's own failures have any status. That of another MPI library starts two separate jobs.
  if [[ $verdict != could-not-run ]] && ! has_value results.0.ranks.1.rank 1; then
    verdict=could-not-run reason="the launcher did not start a job of two ranks. $reason"
  fi
  conclude || [[ $verdict == wrong ]] || return
  need_gpu 'on the GPU' || return
  on_ranks 'on the GPU' "${size[@]}" --sweep workload=axpy,gemv,bicgstab --sweep gpu=resident,copy
  conclude
}

part_calibrate() {
  attempt 'the profile' 180 "$numawhy" calibrate --format json
  if [[ $verdict == ok ]] && ! has_value gpu_gbs '[0-9.]+'; then
    verdict=could-not-run reason='it has the figures of the CPUs, but none of a GPU'
  fi
  conclude
}

part_lessons() {
  local lesson where=(--record "$work/recording")
  need_gpu || return
  ! $small || where=(--machine perlmutter)
  for lesson in batching offload; do
    attempt "$lesson" 180 "$numawhy" lesson "$lesson" --check --format json "${where[@]}"
    # Its status is 1 also if a claim about speed fails, or a step has no figure.
    if [[ $status == 1 && -s $work/flat ]] && ! shows_our_fault; then
      verdict=could-not-run reason='a step has no figure'
      ! has_value 'steps.[0-9]+.claim' '"fails"' || verdict=slow reason='a claim about speed does not hold'
    fi
    conclude
  done
}

part_cores() {
  local cores threads=1 count workload
  local -A sizes=([axpy]=9000 [gemm]=40 [gemv]=200 [bicgstab]=200 [stencil]=16 [spmv]=500 [latency]=256 [sharing]=1000)
  cores=$(env -u OMP_NUM_THREADS -u OMP_THREAD_LIMIT nproc)
  for ((count = 2; count < cores; count *= 2)); do threads+=,$count; done
  ((cores == 1)) || threads+=,$cores
  for workload in axpy gemm gemv bicgstab stencil spmv latency sharing; do
    step "$workload on $threads threads" 120 "${run[@]}" $workload --sweep threads="$threads" \
      --size "$(sized auto "${sizes[$workload]}")" --time "$(sized 1 0.001)"
  done
}
