// From a lesson's INI file. Each section is a step.
#include "tui/lessons/reading.h"

#include "engine/base/file.h"
#include "engine/base/ini.h"

#include <ctype.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

extern const char *const built_in_lessons[]; // name, content, name, content, ..., NULL

enum { TITLE, SUMMARY, NEEDS, FORMAT };
static const char *const heading_keys[] = {"title", "summary", "needs", "format", NULL};
static const char *const step_keys[] = {"text",   "look",   "then",      "otherwise", "ask",
                                        "answer", "expect", "view",      "hide",      "code",
                                        "sweep",  "by",     "recording", NULL};
// Those of format 1. A later one must not turn the text of an older lesson into a setting.
static const char *const first_step_keys[] = {"text",   "look", "then", "otherwise",
                                              "expect", "view", "hide", NULL};

// The index of a word in a list that ends with NULL, or -1 and an error.
static int one_of(const char *what, const char *word, const char *const *words, Error *error) {
  Text listed = {""};
  int count = 0;
  for (; words[count]; count++) {
    if (!strcasecmp(word, words[count])) return count;
    text_join(&listed, words[count + 1] ? ", " : " or ", words[count]);
  }
  error_set(error, "%s '%.40s': expected %s%s", what, word, listed.s,
            text_suggestion(word, words, count).s);
  return -1;
}

static bool too_long(const char *what, Error *error) {
  return fail(error, "%s is longer than the limit of %d bytes", what, LONGEST_PASSAGE);
}

static bool add_words(const char **passage, const IniEntry *entry, Error *error) {
  const char *before = *passage ? *passage : "";
  Error joined;
  if (*before && !entry->continued) return fail(error, "%s is given twice", entry->name);
  if (strlen(before) + strlen(entry->value) >= LONGEST_PASSAGE) return too_long(entry->name, error);
  error_set(&joined, "%s%s%s", before, *before ? " " : "", entry->value);
  for (char *tab; (tab = strchr(joined.text, '\t'));) *tab = ' ';
  *passage = text_intern(joined.text);
  return true;
}

static bool read_heading(Lesson *lesson, const IniEntry *entry, Error *error) {
  switch (one_of("before the first [step], the key", entry->name, heading_keys, error)) {
  case TITLE: return add_words(&lesson->title, entry, error);
  case SUMMARY: return add_words(&lesson->summary, entry, error);
  case FORMAT:
    return !strcmp(entry->value, "1") ||
           fail(error, "the format is not 1, which is what this numawhy reads");
  case NEEDS: break;
  default: return false;
  }
  Text list = text("%s", entry->value);
  for (char *rest = list.s, *word; (word = strsep(&rest, ", \t"));) {
    if (!*word) continue;
    int need = one_of("needs", word, (const char *[]){"cores", "nodes", "gpu", NULL}, error);
    if (need < 0) return false;
    lesson->needs |= 1U << need;
  }
  return true;
}

static bool read_finding(Step *step, const char *rule, Error *error) {
  int found =
      strcasecmp(rule, "nothing") ? one_of("expect finds", rule, rule_names, error) : RULE_COUNT;
  if (found < 0)
    return fail(error, "expect finds '%.40s': expected the name of a finding, or nothing%s", rule,
                text_suggestion(rule, rule_names, RULE_COUNT).s);
  step->expect = EXPECT_FINDING;
  step->rule = (RuleId)found;
  return true;
}

// "faster", "faster than 2" or "finds shared-cpu".
static bool read_expectation(Step *step, int index, const char *value, Error *error) {
  Text copy = text("%s", value);
  char *rest = copy.s, *word = strsep(&rest, " ");
  int found =
      one_of("expect", word, (const char *[]){"faster", "slower", "same", "finds", NULL}, error);
  int64_t than = index;
  if (found < 0) return false;
  if (found + 1 == EXPECT_FINDING)
    return read_finding(step, rest ? strrchr(value, ' ') + 1 : "", error);
  if ((rest && !parse_count(strrchr(value, ' ') + 1, &than)) || than < 1 || than > index)
    return fail(error,
                "expect '%.40s': it must compare with an earlier step, as in 'faster than 1'",
                value);
  step->expect = (Expectation)(found + 1);
  step->than = (int)than - 1;
  return true;
}

static Text key_suggestion(const char *name) {
  Text suggestion = text_suggestion(name, step_keys, COUNT_OF(step_keys) - 1);
  return *suggestion.s ? suggestion : knob_name_suggestion(name);
}

static bool read_knob(Reading *reading, int index, const IniEntry *entry, Error *error) {
  Step *step = &reading->lesson->steps[index];
  int knob = knob_named(entry->name);
  if (knob < 0)
    return fail(error, "there is no knob '%.40s'%s", entry->name, key_suggestion(entry->name).s);
  if (entry->continued) return fail(error, "the value of %s must be on one line", entry->name);
  if (step->knobs[knob]) return fail(error, "%s is given twice", entry->name);
  if (strchr(entry->value, '{') && strlen(entry->value) >= LONGEST_PASSAGE)
    return too_long(entry->name, error);
  Settings scratch = settings_default();
  step->knobs[knob] = text_intern(entry->value);
  step->knob_lines[knob] = entry->line;
  reading->knob_ends_text[index][knob] = entry->ends_text;
  return settings_parse(&scratch, knob, entry->value, error);
}

static bool begin_step(Lesson *lesson, const IniEntry *entry, Error *error) {
  if (lesson->count == MOST_STEPS) return fail(error, "the limit is %d steps", MOST_STEPS);
  lesson->steps[lesson->count] = (Step){
      .title = text_intern(entry->section), .line = entry->line, .than = MAX(lesson->count - 1, 0)};
  lesson->count++;
  return true;
}

static bool is_utf8(const char *bytes) {
  json_t *string = json_string(bytes);
  bool valid = string;
  json_decref(string);
  return valid;
}

// Each line keeps its indentation until the last has come. The key's own line is taken to have
// none.
static bool add_code(Step *step, const IniEntry *entry, Error *error) {
  const char *before = step->code ? step->code : "";
  int lines = 1 + (*before ? entry->blank_lines : 0);
  for (const char *at = before; *at; at++) lines += *at == '\n';
  if (lines > MOST_CODE_LINES)
    return fail(error, "the limit for code is %d lines", MOST_CODE_LINES);
  if (strlen(entry->value) + (size_t)entry->indent > LONGEST_CODE_LINE)
    return fail(error, "the limit for a line of code is %d bytes", LONGEST_CODE_LINE);
  TextStream code;
  FILE *out = text_open(&code);
  fputs(before, out);
  for (int i = 0; *before && i < entry->blank_lines; i++) fputc('\n', out);
  if (*entry->value) fprintf(out, "%*s", entry->continued ? entry->indent : 0, "");
  for (const char *at = entry->value; *at; at++) fputc(*at == '\t' ? ' ' : *at, out);
  if (*entry->value) fputc('\n', out);
  step->code = text_close_interned(&code);
  return true;
}

static bool read_view(Step *step, const char *value, Error *error) {
  enum { OF_EXPERIMENTS = 8, TIME_TAB = 3 }; // a job has its own views in the places of some
  static const char *const views[] = {"map",  "threads",   "memory",   "workload",
                                      "gpu",  "scaling",   "roofline", "code",
                                      "time", "functions", "arrays",   NULL};
  int view = one_of("view", value, views, error);
  step->view = view < OF_EXPERIMENTS ? view : TIME_TAB + view - OF_EXPERIMENTS;
  return view >= 0;
}

static bool read_option(Step *step, int index, int key, const char *value, Error *error) {
  int choice = 0;
  switch (key) {
  case EXPECT: return read_expectation(step, index, value, error);
  case VIEW: return read_view(step, value, error);
  case HIDE:
    choice = one_of("hide", value, (const char *[]){"no", "yes", NULL}, error);
    step->hide = choice > 0;
    break;
  case BY:
    choice = one_of("by", value, (const char *[]){metric_gbs.key, metric_gflops.key, NULL}, error);
    step->by = choice ? &metric_gflops : &metric_gbs;
    break;
  default: *(key == SWEEP ? &step->sweep : &step->recording) = text_intern(value);
  }
  return choice >= 0;
}

static bool read_entry(void *context, const IniEntry *entry, Error *error) {
  Reading *reading = context;
  Lesson *lesson = reading->lesson;
  if (!is_utf8(entry->name ? entry->value : entry->section))
    return fail(error, "this is not UTF-8; save the file in that encoding");
  if (!entry->section) return read_heading(lesson, entry, error);
  if (!entry->name) return begin_step(lesson, entry, error);
  int index = lesson->count - 1, key = one_of("", entry->name, step_keys, error);
  Step *step = &lesson->steps[index];
  if (key < 0) return read_knob(reading, index, entry, error);
  if (key >= CODE && reading->lines[index][key] && (!entry->continued || key != CODE))
    return fail(error,
                entry->continued ? "the value of %s must be on one line" : "%s is given twice",
                entry->name);
  if (!entry->continued) reading->lines[index][key] = entry->line;
  if (key == CODE) return add_code(step, entry, error);
  if (key == SWEEP && !reading->lines[index][VIEW]) read_view(step, "scaling", error);
  return key < PASSAGE_COUNT ? add_words(&step->passages[key], entry, error)
                             : read_option(step, index, key, entry->value, error);
}

static bool is_code(const char *name) { return !strcasecmp(name, step_keys[CODE]); }

static bool is_prose(const char *name) {
  Error ignored;
  int heading = one_of("", name, heading_keys, &ignored),
      key = one_of("", name, step_keys, &ignored);
  return heading == TITLE || heading == SUMMARY || (key >= 0 && key < PASSAGE_COUNT);
}

// The knobs of format 1. A later one must not turn the text of an older lesson, such as "kernel =
// the inner loop", into a setting.
static bool may_end_a_text(KnobId knob) {
  return words_hold("workload threads pin schedule touch gpu size type impl store ways blocks mesh "
                    "eps tol max-iterations sort device host-memory batch batch-count streams "
                    "chunk isa pages autonuma seed blas",
                    knobs[knob].name);
}

// Any key, whatever its value, so that a mistake is refused and not shown as text. A misspelt one
// counts if its value is one word: "thread = 2", but not "pi = half a turn".
static bool is_meant(const IniEntry *entry) {
  const char *name = entry->name, *names[MOST_KNOBS];
  int count = 0;
  EACH_KNOB (knob)
    if (may_end_a_text(knob)) names[count++] = knobs[knob].name;
  KnobId knob = knob_named(name);
  Error ignored;
  if (knob != NO_KNOB) return may_end_a_text(knob);
  if (one_of("", name, first_step_keys, &ignored) >= 0 ||
      one_of("", name, heading_keys, &ignored) >= 0)
    return true;
  if (!isalpha((unsigned char)name[strspn(name, "-")]) || strpbrk(entry->value, " \t"))
    return false;
  return *text_suggestion(name, names, count).s ||
         *text_suggestion(name, first_step_keys, COUNT_OF(first_step_keys) - 1).s ||
         *text_suggestion(name, heading_keys, COUNT_OF(heading_keys) - 1).s;
}

static bool parse(Lesson *lesson, const char *content, const Machine *machine, Error *error) {
  static const IniGrammar grammar = {
      .form = "[a step's title], key = value, or an indented line that continues a text",
      .take = read_entry,
      .free_titles = true,
      .is_prose = is_prose,
      .is_meant = is_meant,
      .is_verbatim = is_code};
  Reading reading = {lesson};
  if (!ini_read(lesson->name, content, &grammar, &reading, error)) return false;
  if (!lesson->count)
    return fail(error, "%s: it has no step: each begins with [its title]", lesson->name);
  if (!lesson->title) lesson->title = basename(lesson->name);
  lesson_fit(lesson, machine);
  return reading_check(&reading, error);
}

// The files are named "01-caches", which orders them.
const char *lesson_shipped(int number) {
  const char *file = built_in_lessons[2 * (ptrdiff_t)number];
  return file ? file + strspn(file, "0123456789-") : NULL;
}

Lesson *lesson_load(const char *name, const Machine *machine, Error *error) {
  return lesson_load_allowing(name, machine, &(Allowed){0}, error);
}

Lesson *lesson_load_allowing(const char *name, const Machine *machine, const Allowed *allowed,
                             Error *error) {
  enum { MOST_SHIPPED = 64 };
  const char *names[MOST_SHIPPED], *shipped = NULL;
  int count = 0;
  for (; (names[count] = lesson_shipped(count)); count++)
    if (!strcasecmp(name, names[count]) ||
        (!strcmp(name, text("%d", count + 1).s) && access(name, F_OK)))
      shipped = built_in_lessons[2 * count + 1];
  if (!shipped && !strpbrk(name, "./") && access(name, F_OK)) {
    one_of("lesson", name, names, error);
    return NULL;
  }
  char *content = shipped ? strdup(shipped) : file_read_text(name, MIB, error);
  Lesson *lesson = allocate(1, sizeof *lesson);
  lesson->name = name;
  lesson->allowed = *allowed;
  bool good = content && parse(lesson, content, machine, error);
  free(content);
  if (good) return lesson;
  free(lesson);
  return NULL;
}
