#include "engine/launch/launch.h"

#include "engine/launch/environment.h"
#include "engine/launch/runtimes.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>
#include <wctype.h>

void words_add(Words *words, const char *format, ...) {
  TextStream word;
  va_list arguments;
  va_start(arguments, format);
  vfprintf(text_open(&word), format, arguments);
  va_end(arguments);
  words->list = reallocate(words->list, words->count + 1, sizeof *words->list);
  words->list[words->count++] = text_close_interned(&word);
}

void words_add_each(Words *words, const char *phrase) {
  for (size_t length; *(phrase += strspn(phrase, " ")); phrase += length)
    words_add(words, "%.*s", (int)(length = strcspn(phrase, " ")), phrase);
}

Text phrase_with(const char *phrase, const char *key, int number) {
  Text filled = {""};
  for (const char *at; (at = strstr(phrase, key)); phrase = at + strlen(key))
    text_add(&filled, "%.*s%d", (int)(at - phrase), phrase, number);
  text_add(&filled, "%s", phrase);
  return filled;
}

// Each is "NAME" or "NAME=value".
static bool same_variable(const char *a, const char *b) {
  size_t length = strcspn(a, "=");
  return length == strcspn(b, "=") && !strncmp(a, b, length);
}

static int find_variable(const Words *words, const char *name) {
  for (int i = 0; i < words->count; i++)
    if (same_variable(words->list[i], name)) return i;
  return -1;
}

static void forget(Launch *launch, const char *name) {
  Words *lists[] = {&launch->unset, &launch->variables};
  for (int i = 0; i < COUNT_OF(lists); i++) {
    int at = find_variable(lists[i], name);
    if (at >= 0)
      memmove(lists[i]->list + at, lists[i]->list + at + 1,
              (size_t)(--lists[i]->count - at) * sizeof *lists[i]->list);
  }
}

void launch_set(Launch *launch, const char *name, const char *value) {
  forget(launch, name);
  words_add(&launch->variables, "%s=%s", name, value);
}

void launch_unset(Launch *launch, const char *name) {
  forget(launch, name);
  words_add(&launch->unset, "%s", name);
}

bool launch_changes(const Launch *launch, const char *variable) {
  return find_variable(&launch->unset, variable) >= 0 ||
         find_variable(&launch->variables, variable) >= 0;
}

void launch_unset_each(Launch *launch, const char *names, const char *environment) {
  for (Text name; words_next(&names, &name);)
    if (environment_find(environment, name.s)) launch_unset(launch, name.s);
}

void launch_keep_freed_memory(Launch *launch, bool one_arena) {
  launch_set(launch, MALLOC_TRIM, MALLOC_KEPT_BYTES);
  launch_set(launch, MALLOC_MAP, MALLOC_KEPT_BYTES);
  if (one_arena) launch_set(launch, MALLOC_ARENAS, "1");
}

void launch_restate(Launch *launch, const char *environment, const char *inner) {
  for (const char *line = environment, *end; line && (end = strchr(line, '\n')); line = end + 1) {
    Text name = text("%.*s", (int)strcspn(line, "=\n"), line);
    if (line[strlen(name.s)] == '=' && is_runtime_variable(name.s) &&
        strncmp(name.s, "LIKWID_", 7) != 0 && !launch_changes(launch, line) &&
        !strcmp(environment_word(environment, name.s).s, environment_word(inner, name.s).s))
      words_add(&launch->variables, "%.*s", (int)(end - line), line);
  }
}

void launch_forward_variables(Launch *launch, const char *option) {
  for (int i = 0; i < launch->variables.count; i++) {
    const char *entry = launch->variables.list[i];
    words_add(&launch->launcher, "%s", option);
    words_add(&launch->launcher, "%.*s", (int)strcspn(entry, "="), entry);
  }
}

const char *launch_value(const Launch *launch, const char *environment, const char *name) {
  int set = launch ? find_variable(&launch->variables, name) : -1;
  if (set >= 0) return strchr(launch->variables.list[set], '=') + 1;
  return launch && find_variable(&launch->unset, name) >= 0 ? NULL
                                                            : environment_find(environment, name);
}

static bool is_printable(const char *word) {
  mbstate_t state = {0};
  wchar_t letter;
  for (size_t left = strlen(word), length; left; word += length, left -= length)
    if ((length = mbrtowc(&letter, word, left, &state)) > left || !iswprint((wint_t)letter))
      return false;
  return true;
}

void shell_write_word(FILE *out, const char *word) {
  static const char plain[] =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.+-/:,@=";
  if (*word && !word[strspn(word, plain)]) {
    fputs(word, out);
    return;
  }
  bool printable = is_printable(word);
  fputs(printable ? "'" : "$'", out);
  for (const unsigned char *at = (const unsigned char *)word; *at; at++) {
    if (printable && *at == '\'')
      fputs("'\\''", out);
    else if (printable || strchr(plain, *at))
      fputc(*at, out);
    else
      fprintf(out, "\\%03o", *at);
  }
  fputc('\'', out);
}

static void write_words(FILE *out, const Words *words, const char *before) {
  for (int i = 0; i < words->count; i++) {
    fprintf(out, "%s%s", ftell(out) ? " " : "", before);
    shell_write_word(out, words->list[i]);
  }
}

// Bare, a name that begins with '-' would pass for an option, and one with '=' for a variable.
static void write_program(FILE *out, const char *program) {
  if (ftell(out)) fputc(' ', out);
  if (!program) {
    fputs("<program>", out);
    return;
  }
  if (*program == '-') fputs("./", out);
  if (strchr(program, '=') && !strchr(program, '/')) fputs("''", out);
  shell_write_word(out, program);
}

char *launch_line(const Launch *launch) {
  TextStream line;
  FILE *out = text_open(&line);
  if (launch->unset.count) fputs("env", out);
  write_words(out, &launch->unset, "-u ");
  for (int i = 0; i < launch->variables.count; i++) {
    const char *entry = launch->variables.list[i], *value = strchr(entry, '=') + 1;
    fprintf(out, "%s%.*s", ftell(out) ? " " : "", (int)(value - entry), entry);
    shell_write_word(out, value);
  }
  write_words(out, &launch->launcher, "");
  write_words(out, &launch->wrapper, "");
  write_program(out, launch->program);
  write_words(out, &launch->options, "");
  if (launch->last_options.count) fputs(" " ARGUMENTS_PLACEHOLDER, out);
  write_words(out, &launch->last_options, "");
  if (launch->input) fputs(" < ", out);
  if (launch->input) shell_write_word(out, launch->input);
  return text_close(&line);
}

const char *launch_command(const Launch *launch) {
  return launch->launcher.count  ? *launch->launcher.list
         : launch->wrapper.count ? *launch->wrapper.list
                                 : launch->program;
}

void launch_exec(const Launch *launch) {
  for (int i = 0; i < launch->unset.count; i++) unsetenv(launch->unset.list[i]);
  for (int i = 0; i < launch->variables.count; i++) putenv((char *)launch->variables.list[i]);
  const Words parts[] = {launch->launcher,
                         launch->wrapper,
                         {1, (const char *[]){launch->program}},
                         launch->options,
                         launch->last_options};
  int count = 0;
  for (int i = 0; i < COUNT_OF(parts); i++) count += parts[i].count;
  const char **arguments = allocate(count + 1, sizeof *arguments), **next = arguments;
  for (int i = 0; i < COUNT_OF(parts); i++)
    for (int word = 0; word < parts[i].count; word++) *next++ = parts[i].list[word];
  execvp(launch_command(launch), (char *const *)arguments);
  free(arguments);
}

void launch_free(Launch *launch) {
  free(launch->unset.list);
  free(launch->variables.list);
  free(launch->launcher.list);
  free(launch->wrapper.list);
  free(launch->options.list);
  free(launch->last_options.list);
  *launch = (Launch){0};
}

void shell_write_flag(FILE *out, const char *name, const char *value) {
  fprintf(out, " --%s ", name);
  shell_write_word(out, value);
}
