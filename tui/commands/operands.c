// The files and processes that a request names.
#include "tui/commands/command.h"

#include "engine/launch/launchers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static Text own_rank(void) { return text("%d", MAX(launcher_rank(environment_own()), 0)); }

const char *request_path(const Request *request, OptionId option, const Machine *machine, int pid,
                         Error *error) {
  char *path = NULL;
  size_t size;
  FILE *out = open_memstream(&path, &size);
  bool good = true;
  for (const char *at = request->given[option]; good && *at; at++) {
    if (*at != '%')
      fputc(*at, out);
    else if ((good = *++at && strchr("hpr%", *at)))
      fputs(*at == 'h'   ? machine->name
            : *at == 'p' ? text("%d", pid).s
            : *at == 'r' ? own_rank().s
                         : "%",
            out);
  }
  fclose(out);
  const char *expanded = good ? text_intern(path) : NULL;
  free(path);
  if (!good)
    error_set(error, "--%s %s: %% must be followed by h (host), p (pid), r (rank) or %%",
              options[option].name, request->given[option]);
  return expanded;
}

bool request_recorder(const Request *request, const Machine *machine, int pid, Recorder **recorder,
                      Error *error) {
  *recorder = NULL;
  if (!request->given[OPTION_RECORD]) return true;
  const char *path = request_path(request, OPTION_RECORD, machine, pid, error);
  *recorder = path ? recorder_open(path, request->given[OPTION_FORCE], machine, error) : NULL;
  return *recorder;
}

void request_targets(const Request *request, Targets *targets, Notes *missing) {
  *targets = (Targets){.all_ours = !request->operand_count};
  Census census = census_take();
  Error error;
  for (int i = 0; i < request->operand_count; i++)
    if (!targets_find(targets, &census, request->operands[i], &error))
      notes_add(missing, text("%s", error.text));
  free(census.list);
}
