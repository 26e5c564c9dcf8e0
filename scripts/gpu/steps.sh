# shellcheck shell=bash disable=SC2034,SC2154 # gpu-check's files share their variables
# How gpu-check runs a command within a time limit, and judges its outcome.

running='' monitor='' # process ids
sanitizer_status=86

# Of the last step's JSON, by a pattern such as 'results.0.gbs'.
values() { awk -v path="^$1\$" '$1 ~ path { sub(/^[^ ]* /, ""); print }' "$work/flat"; }
has_value() { [[ $'\n'$(values "$1")$'\n' =~ $'\n'$2$'\n' ]]; }

# begin_step NAME [COMMAND]...: the command may write to $work/recording and $work/log as well.
begin_step() {
  name=$1 command=${*:2} status=null step_began=$SECONDS
  rm -f "$work"/{recording,log}
  : >"$work/out" && : >"$work/err" && : >"$work/flat"
}

# attempt NAME SECONDS COMMAND...: sets status, verdict and reason. The caller may change the last two.
attempt() {
  local limit=$(($2 < deadline - SECONDS ? $2 : deadline - SECONDS))
  begin_step "$1" "${@:3}"
  if ((limit <= 0)); then
    verdict=could-not-run reason='no time is left'
    return
  fi
  # In the background, or else a trap would wait for it.
  timeout --kill-after 5 "$limit" "${@:3}" </dev/null >"$work/out" 2>"$work/err" &
  running=$!
  wait "$running" 2>/dev/null
  status=$? running=
  awk -f "$here/gpu/flatten.awk" "$work/out" >"$work/flat" || : >"$work/flat"
  judge "$limit" "$2"
}

# A failed check, or an error of CUDA that comes from our kernels or calls and not from the machine.
shows_our_fault() {
  grep -Eqs -e '"verified": false|"phase":"failed"|the check failed' \
    -e 'CUDA error (1|9|400|7[01][0-9]) |cannot be used until' "$work"/{out,err,recording}
}

# judge LIMIT OWN_LIMIT: the first is shorter if the time of the whole call ran out.
judge() {
  verdict=could-not-run reason=$(tail -n 1 "$work/err" | cut -c -300)
  if shows_our_fault; then
    verdict=wrong reason=${reason:-"a result failed its check"}
  elif ((status == 124 && $1 == $2)); then
    verdict=slow reason="it did not end within $1 s: it hangs, or is far too slow"
  elif ((status == 124 || status == 137)); then
    reason="it was stopped, at its limit of $1 s or for lack of memory"
  elif ((status == 1 || status == sanitizer_status || status > 128)); then
    verdict=wrong reason=${reason:-"exit status $status"}
  elif ((status == 0)); then
    verdict=ok reason=
  fi
}

# Tells the verdict and adds the step to the report. Succeeds if it is ok.
conclude() {
  local result=null output
  if [[ -s $work/flat ]]; then result=$(sed 's/^ *//' "$work/out" | tr -d '\n'); fi
  output=$({ [[ -s $work/flat ]] || cat "$work/out"; cat "$work"/{err,log} 2>/dev/null; } | head -c 20000)
  add_to steps "{\"part\": \"$part\", \"name\": $(json_word "$name"), \"verdict\": \"$verdict\",
\"reason\": $(json_word "$reason"), \"command\": $(json_word "$command"), \"status\": $status,
\"began\": $step_began, \"seconds\": $((SECONDS - step_began)), \"output\": $(json_word "$output"),
\"result\": $result}"
  write_report false
  tell "$verdict" "$name${reason:+: $reason}"
  if [[ $verdict == wrong && $output ]]; then head -n 20 <<<"$output" | sed 's/^/    /'; fi
  [[ $verdict == ok ]]
}

# step NAME SECONDS COMMAND...
step() {
  attempt "$@"
  conclude
}

# cannot_run NAME REASON: always fails.
cannot_run() {
  begin_step "$1"
  verdict=could-not-run reason=$2
  conclude
}

# figure NAME FORMULA A B [MUST AIM]: the formula is awk's, of a and b. MUST is such as '>= 0.8'.
figure() {
  local value met verdict=ok target=${5:+ (must be $5, aim ${6:-})}
  if [[ ! $3 =~ ^[0-9] || ! $4 =~ ^[0-9] ]]; then
    cannot_run "$1" 'it was not measured'
    return
  fi
  read -r value met < <(awk -v a="$3" -v b="$4" "BEGIN { value = $2; printf \"%.4g %d\\n\", value, (value ${5:-== value}) }")
  ((met)) || verdict=slow
  add_to figures "{\"name\": \"$1\", \"value\": $value, \"formula\": \"$2\", \"a\": $3, \"b\": $4,
\"must\": $(json_word "${5:-}"), \"aim\": ${6:-null}, \"verdict\": \"$verdict\", \"source\": \"$source\"}"
  [[ $source == measured ]] || target+=' EMULATED'
  tell "$verdict" "$1: $value, from $(printf '%.4g and %.4g' "$3" "$4")$target"
}

# stop VARIABLE: ends the process of ours that it names, if any.
stop() {
  [[ ${!1} ]] || return 0
  kill "${!1}" 2>/dev/null
  wait "${!1}" 2>/dev/null
  printf -v "$1" ''
}

interrupt() {
  trap '' HUP INT TERM PIPE
  stop monitor
  if [[ $running ]]; then
    stop running
    verdict=could-not-run reason=interrupted
    conclude
  else
    cannot_run 'the remaining steps' interrupted
  fi
  end_report false
}
