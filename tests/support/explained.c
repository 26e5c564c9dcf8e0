#include "tests/support/explained.h"

#include "engine/base/file.h"
#include "engine/snapshot/finding.h"

const char *const samplers[2] = {"perf", "preload"};

Explained explained(const char *sampler, const char *format, ...) {
  static Explained last;
  static int count;
  char command[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(command, sizeof command, format, arguments);
  va_end(arguments);
  const char *report = scratch_path(text("explained-%d.json", ++count).s);
  Outcome outcome =
      shell("OMP_NUM_THREADS=2 numawhy explain --sampler %s --format json  --out %s -- %s", sampler,
            report, command);
  check(!outcome.status, "%s ended with %d: %s", command, outcome.status, outcome.err);
  json_decref(last.document);
  json_decref(last.truth);
  last = (Explained){json_load_file(report, 0, NULL), .truth = json_loads(outcome.out, 0, NULL)};
  last.program = field(last.document, "program");
  assert_string_equal(text_at(last.program, "sampler"), sampler);
  return last;
}

Text inside_findings(json_t *document) {
  Text ids = {""};
  for (RuleId rule = FIRST_PROGRAM_RULE; rule < RULE_COUNT; rule++)
    if (finding_in(document, rule_names[rule])) text_join(&ids, " ", rule_names[rule]);
  return ids;
}

json_t *array_named(json_t *program, const char *name) {
  size_t index;
  json_t *array;
  json_array_foreach (field(program, "arrays"), index, array)
    if (words_hold(json_string_value(json_object_get(array, "name")), name)) return array;
  check(false, "no array is named %s in %s", name,
        json_dumps(field(program, "arrays"), JSON_INDENT(1)));
}

Text marked_line(const char *directory, const char *file, const char *mark) {
  char *source = file_slurp(directory, file);
  const char *found = strstr(source, text("line: %s\n", mark).s);
  check(found, "%s has no line '%s'", file, mark);
  int number = 1;
  for (const char *at = source; at < found; at++) number += *at == '\n';
  free(source);
  return text("%s:%d", file, number);
}
