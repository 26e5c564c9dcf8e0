# shellcheck shell=bash disable=SC2154 # gpu-check's files share their variables
# gpu-check's report. The file is replaced after each step, so it is valid JSON whenever the call ends.

report_head='{"format": 1, "kind": "gpu-check", "runs": ['
declare -A counts=([ok]=0 [wrong]=0 [slow]=0 [could-not-run]=0)
declare -A labels=([ok]=ok [wrong]=WRONG [slow]=SLOW [could-not-run]='COULD NOT RUN')

# Standard input as a JSON string, or null if it is empty.
json_text() {
  tr -c '\n -~' ' ' | sed 's/[\\"]/\\&/g' |
    awk '{ printf "%s%s", (NR > 1 ? "\\n" : "\""), $0 } END { printf "%s", (NR ? "\"" : "null") }'
}

json_word() { printf %s "$1" | json_text; }

# add_to LIST ELEMENT: in one write, which an interruption cannot split.
add_to() {
  local comma=
  [[ ! -s $work/$1 ]] || comma=,
  printf '%s\n' "$comma$2" >>"$work/$1"
}

# note NAME COMMAND...: keeps what it prints, or null if it fails.
note() {
  local said
  said=$("${@:2}" 2>&1 </dev/null) || said=
  add_to facts "\"$1\": $(json_word "$said")"
}

# write_report FINISHED
write_report() {
  {
    echo "$report_head"
    [[ ! -s $work/earlier ]] || { cat "$work/earlier" && echo ,; }
    echo "{\"began\": \"$began\", \"parts\": \"${parts[*]}\", \"finished\": $1,"
    echo "\"source\": \"$source\", \"small\": $small,"
    echo '"facts": {' && cat "$work/facts"
    echo "}, \"clocks\": $(grep -s '^[0-9t]' "$work/clocks" | json_text),"
    echo '"figures": [' && cat "$work/figures"
    echo '], "steps": [' && cat "$work/steps"
    printf ']}\n]}\n'
  } >"$report.$$" && mv "$report.$$" "$report"
}

begin_report() {
  touch "$work"/{facts,figures,steps}
  if [[ -e $report ]]; then
    [[ -f $report && $(head -n 1 "$report") == "$report_head" ]] || give_up "$report exists, and is no report of gpu-check"
    sed '1d;$d' "$report" >"$work/earlier"
  fi
  began=$(date -u +%FT%TZ) source=measured
  [[ $(timeout 20 "$numawhy" --version) != *'GPU: emulated'* ]] || source=emulated
  write_report false || give_up "$report cannot be written"
  [[ $source == measured ]] || echo "EMULATED: this program has no real GPU, so its figures say nothing about one."
  ! $small || echo "SMALL: these sizes say nothing about the speed."
}

# tell VERDICT WORDS
tell() {
  counts[$1]=$((counts[$1] + 1))
  printf '%-13s  %s: %s\n' "${labels[$1]}" "$part" "$2"
}

# end_report FINISHED: and exits.
end_report() {
  write_report "$1" || tell could-not-run "$report cannot be written"
  echo "${counts[ok]} ok, ${counts[wrong]} wrong, ${counts[slow]} slow, ${counts[could-not-run]} could not run." \
    "The report is $report."
  ((counts[wrong] == 0)) || exit 1
  ((counts[slow] == 0)) || exit 3
  ((counts[could-not-run] == 0)) || exit 2
  exit 0
}
