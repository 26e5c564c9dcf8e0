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

bool request_check_choice(const Request *request, Error *error) {
  static const OptionId choices[] = {OPTION_JOB, OPTION_USER, OPTION_ALL};
  const char *other = request->program              ? "a command"
                      : request->given[OPTION_FROM] ? "--from"
                      : request->operand_count      ? "a pid or a name"
                                                    : NULL;
  for (int i = 0; i < COUNT_OF(choices); i++) {
    const Option *option = &options[choices[i]];
    const char *given = request->given[choices[i]];
    if (!given) continue;
    if (other) return fail(error, "--%s cannot be used with %s", option->name, other);
    if (option->argument && !words_next(&given, &(Text){""}))
      return fail(error, "--%s needs a value", option->name);
    other = text_intern(text("--%s", option->name).s);
  }
  return true;
}

Targets request_targets(const Request *request, Notes *missing, Notes *hints) {
  const char *jobs = request->given[OPTION_JOB], *users = request->given[OPTION_USER];
  if (request->given[OPTION_ALL]) return (Targets){.everyone = true};
  if (!jobs && !users && !request->operand_count) return targets_of_ours();
  Targets targets = {0};
  Census census = census_take();
  Error error;
  for (Text word; words_next(&jobs, &word);)
    if (!targets_find_job(&targets, &census, word.s, &error))
      notes_add(missing, text("%s", error.text));
  for (Text word; words_next(&users, &word);)
    if (!targets_find_user(&targets, &census, word.s, &error))
      notes_add(missing, text("%s", error.text));
  for (int i = 0; i < request->operand_count; i++) {
    // It takes reading every process, and whoever gives a list of pids has them from a program.
    Text hint = i < MOST_NOTES ? targets_job_hint(&census, request->operands[i]) : (Text){""};
    if (!targets_find(&targets, &census, request->operands[i], &error))
      notes_add(missing, text("%s%s%s", error.text, *hint.s ? ". " : "", hint.s));
    else if (*hint.s)
      notes_add(hints, hint);
  }
  free(census.list);
  return targets;
}
