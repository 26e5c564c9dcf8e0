#include "tests/support/process.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

typedef char Line[4096];

#define FORMAT_LINE(line, format)                                                                  \
  va_list arguments;                                                                               \
  va_start(arguments, format);                                                                     \
  vsnprintf(line, sizeof(Line), format, arguments);                                                \
  va_end(arguments)

static int start(const char *command) {
  fflush(NULL);
  int pid = fork();
  assert_true(pid >= 0);
  setpgid(pid, pid); // by both, so that it holds whichever runs first
  if (pid) return pid;
  prctl(PR_SET_PDEATHSIG, SIGKILL); // a failed test leaves nothing running
  execl("/bin/sh", "sh", "-c", command, NULL);
  _exit(127);
}

static void interrupt(int number) { (void)number; }

int await_exit(int pid) {
  int status;
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = interrupt}, NULL);
  alarm((unsigned)patience_seconds());
  bool ended = waitpid(pid, &status, 0) == pid;
  alarm(0);
  if (ended) return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  end_process(pid);
  return NEVER_ENDED;
}

static void transcribe(const char *line, const Outcome *outcome) {
  FILE *file = fopen(scratch_path("transcript"), "a");
  check(file, "the transcript cannot be written");
  fprintf(file, "$ %s\n%s%s[status %d]\n", line, outcome->out, outcome->err, outcome->status);
  fclose(file);
}

static const char *slurp(const char *path, char **buffer) {
  FILE *file = fopen(path, "r");
  check(file, "%s is missing", path);
  free(*buffer);
  *buffer = NULL;
  if (getdelim(buffer, &(size_t){0}, '\0', file) < 0) **buffer = '\0';
  fclose(file);
  return *buffer;
}

static bool has_sanitizer_report(const char *output) {
  return strstr(output, "Sanitizer: ") || strstr(output, ": runtime error: ");
}

Outcome shell(const char *format, ...) {
  static char *out, *err;
  Line line;
  FORMAT_LINE(line, format);
  char command[2 * sizeof line];
  snprintf(command, sizeof command, "{ %s\n} >%s 2>%s </dev/null", line, scratch_path("out"),
           scratch_path("err"));
  Outcome outcome = {.status = await_exit(start(command))};
  outcome.out = slurp(scratch_path("out"), &out);
  outcome.err = slurp(scratch_path("err"), &err);
  transcribe(line, &outcome);
  check(outcome.status != NEVER_ENDED, "%s\ndoes not end:\n%s%s", line, outcome.out, outcome.err);
  // The doctor keeps its command's status even if it crashes itself.
  check(!has_sanitizer_report(outcome.out) && !has_sanitizer_report(outcome.err),
        "%s\nupset a sanitizer:\n%s%s", line, outcome.out, outcome.err);
  return outcome;
}

json_t *shell_json(int status, const char *format, ...) {
  static json_t *document;
  Line line;
  FORMAT_LINE(line, format);
  Outcome outcome = shell("%s", line);
  json_decref(document);
  document = json_loads(outcome.out, 0, NULL);
  check(outcome.status == status && document, "%s\nexited with %d:\n%s%s", line, outcome.status,
        outcome.out, outcome.err);
  return document;
}

void assert_refused(const char *cause, const char *format, ...) {
  Line line;
  FORMAT_LINE(line, format);
  Outcome outcome = shell("%s", line);
  const char *newline = strchr(outcome.err, '\n');
  check(outcome.status == 2 && !*outcome.out && newline && !newline[1] &&
            strstr(outcome.err, cause),
        "%s\nshould be refused with '%s', but exited with %d:\n%s%s", line, cause, outcome.status,
        outcome.out, outcome.err);
}

int spawn(const char *format, ...) {
  Line line;
  FORMAT_LINE(line, format);
  char command[2 * sizeof line];
  snprintf(command, sizeof command, "exec %s", line);
  return start(command);
}

void end_process(int pid) {
  kill(-pid, SIGKILL);
  waitpid(pid, NULL, 0);
}

void pause_for(double seconds) { usleep((useconds_t)(1e6 * seconds)); }

json_t *field(json_t *value, const char *path) {
  Text copy = text("%s", path);
  for (char *rest = copy.s; rest;) {
    const char *step = strsep(&rest, ".");
    value = json_is_array(value) ? json_array_get(value, strtoul(step, NULL, 10))
                                 : json_object_get(value, step);
    check(value, "there is no %s", path);
  }
  return value;
}

double number_at(json_t *value, const char *path) {
  check(json_is_number(field(value, path)), "%s is not a number", path);
  return json_number_value(field(value, path));
}

const char *text_at(json_t *value, const char *path) {
  check(json_is_string(field(value, path)), "%s is not a string", path);
  return json_string_value(field(value, path));
}
