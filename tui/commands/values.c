// What a request's options and operands stand for: times, sweeps, patterns, files and processes.
#include "tui/commands/command.h"

#include "engine/observe/membership.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool request_seconds(const Request *request, OptionId option, double least, double most,
                     double *seconds, Error *error) {
  const char *name = options[option].name, *written = request->given[option];
  if (!written) return true;
  if (!parse_seconds(written, options[option].in_minutes ? 60 : 1, seconds))
    return fail(error, "--%s %s: expected a time, such as 500ms, 2s, 10m or 1h", name, written);
  if (*seconds < least)
    return fail(error, "--%s %s: expected a time of at least %gs", name, written, least);
  if (*seconds > most)
    return fail(error, "--%s %s: expected a time of at most %.0fs", name, written, most);
  return true;
}

bool request_sweep(const Request *request, Sweep *sweep, Error *error) {
  enum { MOST_ROUNDS = 1000 };
  const char *written = request->given[OPTION_ROUNDS];
  int64_t rounds = sweep->rounds;
  if (written && (!parse_count(written, &rounds) || rounds < 1 || rounds > MOST_ROUNDS))
    return fail(error, "--rounds %s: expected a whole number from 1 to %d", written, MOST_ROUNDS);
  sweep->rounds = (int)rounds;
  for (int i = 0; i < request->sweep_count; i++)
    if (!sweep_add_axis(sweep, request->sweeps[i], error)) return false;
  return true;
}

bool request_pattern(const Request *request, OptionId option, regex_t *pattern, Error *error) {
  Error cause;
  return pattern_compile(pattern, request->given[option], &cause) ||
         fail(error, "--%s %s: %s", options[option].name, request->given[option], cause.text);
}

static Text host_name(const Machine *machine) {
  if (machine) return text("%s", machine->name);
  Text host = {""};
  gethostname(host.s, sizeof host.s - 1);
  host.s[strcspn(host.s, ".")] = '\0';
  return host;
}

// What %h and the like stand for. Outside a job, a step or a rank, that is 0.
static Text placeholder(char letter, const Request *request, const Machine *machine, int pid) {
  Membership own = membership_read(getpid(), NULL);
  const char *job = request->given[OPTION_JOB] ? request->given[OPTION_JOB] : own.job;
  switch (letter) {
  case 'h': return host_name(machine);
  case 'j': return text("%s", job ? job : "0");
  case 's': return text("%s", own.step ? own.step : "0");
  case 'r': return text("%d", MAX(launcher_rank(environment_own()), 0));
  case 'p': return text("%d", pid);
  default: return text("%%");
  }
}

static const char *expand_path(const Request *request, OptionId option, const Machine *machine,
                               int pid, Error *error) {
  TextStream path;
  text_open(&path);
  const char *at = request->given[option];
  for (; *at && (*at != '%' || (at[1] && strchr("hjsrp%", at[1]))); at++) {
    Text part = *at == '%' ? placeholder(*++at, request, machine, pid) : (Text){{*at}};
    for (char *slash; *at != '/' && (slash = strchr(part.s, '/'));) *slash = '_';
    fputs(part.s, path.file);
  }
  char *written = text_close(&path);
  const char *expanded = *at ? NULL : text_intern(written);
  free(written);
  if (!expanded)
    error_set(
        error,
        "--%s %s: %% must be followed by h (host), j (job), s (step), r (rank), p (pid) or %%",
        options[option].name, request->given[option]);
  return expanded;
}

static bool is_same_file(const char *a, const char *b) {
  struct stat first, second;
  return a && b && !stat(a, &first) && !stat(b, &second) && S_ISREG(first.st_mode) &&
         first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static bool is_input(const Request *request, const char *path) {
  bool found = is_same_file(path, request->given[OPTION_REPLAY]);
  for (int i = 0; request->operands_are_files && i < request->operand_count; i++)
    found |= is_same_file(path, request->operands[i]);
  EACH_KNOB (knob)
    found |= knobs[knob].path && is_same_file(path, settings_get(&request->settings, knob));
  return found;
}

// Of two outputs with one name, the first to be opened has made the file for the second to find.
const char *request_path(const Request *request, OptionId option, const Machine *machine, int pid,
                         Error *error) {
  OptionId other = option == OPTION_OUT ? OPTION_RECORD : OPTION_OUT;
  const char *path = expand_path(request, option, machine, pid, error);
  if (is_input(request, path))
    return error_set(error, "--%s %s: that would overwrite a file that this command reads",
                     options[option].name, path),
           NULL;
  if (request->given[other] &&
      is_same_file(path, expand_path(request, other, machine, pid, &(Error){""})))
    return error_set(error, "--out and --record both name %s", path), NULL;
  return path;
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
