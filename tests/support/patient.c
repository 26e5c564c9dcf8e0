#include "tests/support/patient.h"

#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum { MOST_JOBS = 8, MOST_ASKINGS = 3 };

static int jobs[MOST_JOBS], job_count, askings;

static int nth_cpu(int nth) {
  CpuOrder order;
  pin_order(this_machine(), PIN_CORES, 0, &order);
  if (machine_groups_in(this_machine(), &this_machine()->usable, LEVEL_CORE) < 2) skip();
  return order.ids[nth];
}

int first_cpu(void) { return nth_cpu(0); }
int second_cpu(void) { return nth_cpu(1); }

static off_t file_size(const char *path) {
  struct stat status;
  return stat(path, &status) ? 0 : status.st_size;
}

// Each program adds a byte to this file.
static void await_ready(const char *path, int pid, const char *line) {
  const char *option = strstr(line, " --ntasks=") ? " --ntasks=" : " -n ",
             *ranks = strstr(line, option);
  long wanted = ranks ? strtol(ranks + strlen(option), NULL, 10) : 1;
  for (double end = clock_now() + patience_seconds(); file_size(path) < wanted; pause_for(0.01)) {
    siginfo_t ended = {0};
    waitid(P_PID, (id_t)pid, &ended, WEXITED | WNOHANG | WNOWAIT);
    check(file_size(path) >= wanted || (!ended.si_pid && clock_now() < end), "%s does not start",
          line);
  }
}

int start_job(const char *format, ...) {
  char line[2048];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line, sizeof line, format, arguments);
  va_end(arguments);
  if (strchr(line, '$')) { // or else one core will do
    setenv("A", text("%d", first_cpu()).s, 1);
    setenv("B", text("%d", second_cpu()).s, 1);
  }
  setenv("OMPI_ALLOW_RUN_AS_ROOT", "1", 1);
  setenv("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1", 1);
  assert_true(job_count < MOST_JOBS);
  const char *ready = scratch_file("ready", "");
  int pid = jobs[job_count++] = spawn("env READY=%s %s", ready, line);
  await_ready(ready, pid, line);
  return pid;
}

int end_jobs(void **state) {
  (void)state;
  while (job_count) {
    int pid = jobs[--job_count];
    if (waitpid(pid, NULL, WNOHANG)) continue; // it has ended, and its pid may be another's
    kill(pid, SIGTERM);                        // which a launcher passes on
    await_exit(pid);
  }
  return 0;
}

json_t *finding_in(json_t *document, const char *id) {
  size_t index;
  json_t *finding;
  json_array_foreach (field(document, "findings"), index, finding)
    if (!strcmp(text_at(finding, "id"), id)) return finding;
  return NULL;
}

const char *last_recording(void) { return scratch_path(text("asking-%d.jsonl", askings).s); }

static json_t *ask(int pid, Outcome *outcome) {
  static json_t *document;
  json_decref(document);
  askings++;
  *outcome = shell("numawhy doctor %d --format json --record %s", pid, last_recording());
  document = json_loads(outcome->out, 0, NULL);
  check(document, "the doctor exited with %d: %s", outcome->status, outcome->err);
  assert_int_equal(outcome->status, strstr(outcome->out, "\"level\": \"fault\"") ? 1
                                    : json_is_null(field(document, "verdict"))   ? 3
                                                                                 : 0);
  return document;
}

json_t *expect_finding(int pid, const char *id, const char *level) {
  bool fault = !strcmp(level, "fault");
  Outcome outcome;
  for (int hits = 0, misses = 0; misses < (fault ? 1 : 2);) {
    json_t *finding = finding_in(ask(pid, &outcome), id);
    if (!finding || strcmp(text_at(finding, "level"), level) != 0)
      misses++;
    else if (fault || ++hits == 2)
      return finding;
  }
  fputs(outcome.out, stderr);
  check(false, "there is no %s %s in %s", level, id, last_recording());
}

static int busy_threads_in(json_t *document) {
  json_t *process;
  size_t index, busy = 0;
  json_array_foreach (field(document, "processes"), index, process)
    if (json_is_true(field(process, "target")))
      busy += json_array_size(field(process, "busy_threads"));
  return (int)busy;
}

// A host that stalls can hide a busy thread for a moment, but nothing excuses a fault.
json_t *expect_health(int pid, int busy_threads) {
  Outcome outcome = {0};
  for (int i = 0; i < MOST_ASKINGS && outcome.status != 1; i++) {
    json_t *document = ask(pid, &outcome);
    if (!outcome.status && busy_threads_in(document) == busy_threads) return document;
  }
  fputs(outcome.out, stderr);
  check(false, "%s is not a healthy job with %d busy threads", last_recording(), busy_threads);
}

static int line_count(const char *path) {
  FILE *file = fopen(path, "r");
  int count = 0;
  for (int byte; file && (byte = getc(file)) != EOF;) count += byte == '\n';
  if (file) fclose(file);
  return count;
}

void stop_after_first_look(int doctor, const char *recording) {
  for (double end = clock_now() + patience_seconds(); line_count(recording) < 2; pause_for(0.01))
    check(clock_now() < end, "%s gets no look", recording);
  kill(doctor, SIGSTOP);
}

Text until_seen(const char *pattern, const char *recordings) {
  const char *script = scratch_file(
      "until-seen", "pattern=$1 recordings=$2; shift 2\n\"$@\" & for file in $recordings; do\n"
                    "until [ $(grep -s \"$pattern\" $file | wc -l) -ge 3 ]; do sleep 0.2; done\n"
                    "done; kill $!\n");
  return text("sh %s '%s' '%s'", script, pattern, recordings);
}

void apply_fix(json_t *finding) {
  assert_true(json_is_true(field(finding, "fix_is_command")));
  Outcome outcome = shell("%s", text_at(finding, "fix"));
  check(!outcome.status, "%s: %s", text_at(finding, "fix"), outcome.err);
}

int restart_with_fix(json_t *finding, const char *before, const char *arguments) {
  assert_true(json_is_true(field(finding, "fix_is_command")));
  end_jobs(NULL);
  return start_job("%s %s %s", before, text_at(finding, "fix"), arguments);
}
