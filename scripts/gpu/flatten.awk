# Turns numawhy's indented JSON into lines such as "results.0.gbs 41.5". Fails unless it is whole.
{
  sub(/^ +/, "")
  sub(/,$/, "")
  if (ended || (!depth && $0 != "{")) { ended = 0; exit }
  if ($0 == "}" || $0 == "]") { ended = !--depth; next }
  if (depth && !in_list[depth]) {
    if (!match($0, /^"[^"]*": /)) exit
    key = substr($0, 2, RLENGTH - 4)
    $0 = substr($0, RLENGTH + 1)
  } else {
    key = count[depth]++
  }
  if ($0 != "{" && $0 != "[") { print path[depth] key, $0; next }
  depth++
  path[depth] = depth > 1 ? path[depth - 1] key "." : ""
  in_list[depth] = $0 == "["
  count[depth] = 0
}
END { exit !ended }
