#include "tests/support/tuned.h"

typedef struct {
  int threads, ranks;
  IdSet cpus;
  bool each_on_a_core, interleaved;
} Placement;

// The threads tell their places themselves, so they need not last until they are seen.
static Placement placement_of(const char *line) {
  Outcome outcome = shell("export TUNABLE_AT_ONCE=1; %s", line);
  check(!outcome.status, "%s\n%s", line, outcome.err);
  Placement placement = {.each_on_a_core = true, .interleaved = strstr(outcome.out, "interleave")};
  for (const char *at = outcome.out; (at = strstr(at, "cpus ")); at++) {
    char *rest;
    long rank = strtol(at + strlen("cpus "), &rest, 10);
    strtol(rest, &rest, 10);
    IdSet mask;
    assert_true(idset_parse(text("%.*s", (int)strcspn(rest + 1, "\n"), rest + 1).s, &mask));
    placement.threads++;
    placement.ranks = MAX(placement.ranks, (int)rank + 1);
    placement.each_on_a_core &= machine_groups_in(this_machine(), &mask, LEVEL_CORE) == 1;
    idset_unite(&placement.cpus, &mask);
  }
  return placement;
}

static void assert_pinned_as(const char *pin, const Placement *placement) {
  const Machine *machine = this_machine();
  int all_cores = machine_groups_in(machine, &machine->usable, LEVEL_CORE),
      all_domains = machine_groups_in(machine, &machine->usable, LEVEL_DOMAIN),
      siblings = idset_count(&machine->usable) / all_cores,
      cores = !strcmp(pin, "compact") ? (int)divide_up(placement->threads, siblings)
                                      : MIN(placement->threads, all_cores);
  if (!strcmp(pin, "none")) {
    assert_true(idset_equal(&placement->cpus, &machine->usable));
    return;
  }
  assert_true(placement->each_on_a_core);
  assert_int_equal(machine_groups_in(machine, &placement->cpus, LEVEL_CORE), cores);
  assert_int_equal(machine_groups_in(machine, &placement->cpus, LEVEL_DOMAIN),
                   !strcmp(pin, "numa") ? MIN(cores, all_domains)
                                        : divide_up(cores, all_cores / all_domains));
}

static Text assert_result(json_t *result) {
  json_t *named = field(result, "knobs");
  const char *line = text_at(result, "line"), *pin = text_at(named, "pin");
  print_message("%s\n", line);
  check(json_is_false(field(result, "failed")) && !json_is_false(field(result, "took_effect")),
        "%s", text_at(result, "remark"));
  Placement placement = placement_of(line);
  int ranks = (int)MAX(json_integer_value(field(named, "ranks")), 1);
  assert_int_equal(placement.ranks, ranks);
  assert_int_equal(placement.threads, ranks * number_at(named, "threads"));
  assert_true(idset_within(&placement.cpus, &this_machine()->usable));
  assert_int_equal(placement.interleaved, !strcmp(text_at(named, "touch"), "interleave"));
  if (strcmp(pin, "given") != 0) assert_pinned_as(pin, &placement);
  return text("%dx%d %s; ", ranks, placement.threads / ranks, pin);
}

const char *assert_lines_place_as_named(const char *format, ...) {
  TextStream options, tried;
  va_list arguments;
  va_start(arguments, format);
  vfprintf(text_open(&options), format, arguments);
  va_end(arguments);
  json_t *tuned = shell_json(0, "numawhy tune --format json --rounds 1 --budget 1h %s",
                             text_close_interned(&options)),
         *result;
  size_t index;
  text_open(&tried);
  json_array_foreach (field(tuned, "results"), index, result)
    fputs(assert_result(result).s, tried.file);
  return text_close_interned(&tried);
}
