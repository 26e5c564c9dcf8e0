#include "tests/support/test.h"

#include "engine/workloads/list.h"

#include <ftw.h>
#include <sys/stat.h>

__attribute__((constructor)) static void before_main(void) { workloads_register(); }

Machine *model(const char *source) {
  Error error;
  Machine *machine = machine_model(source, &error);
  check(machine, "%s", error.text);
  return machine;
}

const Machine *this_machine(void) {
  static Machine *machine;
  Error error = {""};
  if (!machine) machine = machine_discover(&error);
  check(machine, "%s", error.text);
  return machine;
}

static bool read_settings(char *words, Settings *settings, Error *error) {
  *settings = settings_default();
  for (char *word; (word = strsep(&words, " "));) {
    char *name = strchr(word, '=') ? strsep(&word, "=") : "workload";
    check(knob_named(name) >= 0, "there is no knob %s", name);
    if (*word && !settings_parse(settings, (KnobId)knob_named(name), word, error)) return false;
  }
  return true;
}

Settings settings_of(const char *format, ...) {
  char words[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(words, sizeof words, format, arguments);
  va_end(arguments);
  Settings settings;
  Error error;
  check(read_settings(words, &settings, &error), "%s", error.text);
  return settings;
}

const Plan *plan_of(const Machine *machine, const char *words) {
  static Plan plan;
  Settings settings = settings_of("%s", words);
  Error error;
  check(plan_make(machine, &settings, &plan, &error), "%s: %s", words, error.text);
  return &plan;
}

const char *refusal_of(const Machine *machine, const char *words) {
  static Error error;
  Settings settings;
  check(!read_settings(text("%s", words).s, &settings, &error) ||
            !plan_possible(machine, &settings, &error),
        "%s is not refused", words);
  return error.text;
}

static char scratch[] = "/tmp/numawhy-test-XXXXXX";

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
  (void)status, (void)kind, (void)walk;
  return remove(path);
}

static bool has_scratch(void) { return !strstr(scratch, "XXXXXX"); }

int tests_end(int failures) {
  if (has_scratch() && failures)
    print_error("Each command's output (transcript) and recording is kept in %s\n", scratch);
  if (has_scratch() && !failures) nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
  return failures > 0;
}

const char *scratch_path(const char *name) {
  if (!has_scratch()) assert_non_null(mkdtemp(scratch));
  for (const char *slash = strchr(name, '/'); slash; slash = strchr(slash + 1, '/'))
    mkdir(text("%s/%.*s", scratch, (int)(slash - name), name).s, 0700);
  return text_intern(text("%s/%s", scratch, name).s);
}

const char *scratch_file(const char *name, const char *content) {
  const char *path = scratch_path(name);
  FILE *file = fopen(path, "w");
  check(file, "%s cannot be written", path);
  fputs(content, file);
  fclose(file);
  return path;
}

const char *corpus_path(const char *name) {
  const char *corpus = getenv("NUMAWHY_CORPUS");
  if (!corpus || !*corpus) skip();
  return text_intern(text("%s/%s", corpus, name).s);
}

double patience_seconds(void) { return soaking() ? 1200 : 120; }

bool soaking(void) { return getenv("NUMAWHY_SOAK"); }
bool thorough(void) { return getenv("NUMAWHY_THOROUGH") || soaking(); }

void too_long_for_quick_tests(void) {
  if (getenv("NUMAWHY_OPTIMISED") && !thorough()) skip();
}
