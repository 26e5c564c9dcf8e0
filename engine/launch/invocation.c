#include "engine/launch/invocation.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *executable_file(const char *path) {
  struct stat status;
  char real[PATH_MAX];
  return !stat(path, &status) && S_ISREG(status.st_mode) && !access(path, X_OK) &&
                 realpath(path, real)
             ? text_intern(real)
             : NULL;
}

const char *command_file(const char *word) {
  if (strchr(word, '/')) return executable_file(word);
  const char *found = NULL;
  for (const char *list = getenv("PATH"); list && !found; list = strchr(list + 1, ':')) {
    const char *directory = list + (*list == ':');
    int length = (int)strcspn(directory, ":");
    TextStream path;
    fprintf(text_open(&path), "%.*s%s%s", length, directory, length ? "/" : "", word);
    found = executable_file(text_close(&path));
    free(path.string);
    if (!*list) break;
  }
  return found;
}

static bool is_assignment(const char *word) {
  const char *at = word;
  while (isalnum((unsigned char)*at) || *at == '_') at++;
  return at > word && *at == '=' && !isdigit((unsigned char)*word);
}

// mpirun is usually a link to the command of one MPI library.
static const Launcher *launcher_called(const char *word) {
  const Launcher *by_name = launcher_with_command(basename(word));
  const char *file = by_name ? command_file(word) : NULL;
  const Launcher *by_file = file ? launcher_with_command(basename(file)) : NULL;
  if (by_file && by_file->count_options) return by_file;
  return by_name && by_name->count_options ? by_name : NULL;
}

// How many words one of the listed options takes here: 2 for "-n 4", 1 for "-n4" or "--ntasks=4",
// and 0 if it is none of them.
static int option_length(const char *options, const char *word) {
  if (words_hold(options, word)) return 2;
  bool is_short = word[0] == '-' && word[1] && (isdigit((unsigned char)word[2]) || word[2] == '{');
  Text name = text("%.*s", is_short ? 2 : (int)strcspn(word, "="), word);
  return words_hold(options, name.s);
}

static bool has_value_next(const Launcher *launcher, const char *word) {
  return words_hold(launcher->count_options, word) || words_hold(launcher->bind_options, word) ||
         words_hold(launcher->word_options, word);
}

// The first word that can be run, and is no option's value. NULL if there is none, or if a colon
// joins several programs.
static char *const *program_after(const Launcher *launcher, char *const *options) {
  for (char *const *word = options; *word; word++)
    if (!strcmp(*word, ":")) return NULL;
  for (char *const *word = options; *word; word++) {
    if (words_hold(launcher->pair_options, *word) && word[1] && word[2])
      word += strchr(word[1], '=') ? 1 : 2; // Hydra also takes NAME=value
    else if (has_value_next(launcher, *word) && word[1])
      word++;
    else if (**word != '-' && (command_file(*word) || executable_file(*word)))
      return word;
  }
  return NULL;
}

static int ranks_asked(const Words *words) {
  int ranks = 0;
  for (int i = 1; i < words->count; i++) {
    const char *word = words->list[i];
    int length = option_length("-n -np --n --np --ntasks", word);
    if (length && i + length <= words->count)
      ranks = (int)CLAMP(
          strtol(length == 2 ? words->list[i + 1] : word + strcspn(word, "0123456789"), NULL, 10),
          0, INT32_MAX);
  }
  return ranks;
}

bool invocation_read(Invocation *invocation, char *const *words, Error *error) {
  *invocation = (Invocation){0};
  for (char *const *word = words; *word; word++) {
    invocation->takes_threads |= strstr(*word, THREADS_PLACEHOLDER) != NULL;
    invocation->takes_ranks |= strstr(*word, RANKS_PLACEHOLDER) != NULL;
  }
  if (*words && words[1] && !strcmp(basename(*words), "env") && is_assignment(words[1])) words++;
  for (; *words && is_assignment(*words); words++) words_add(&invocation->variables, "%s", *words);
  if (!*words) return fail(error, "a command must follow --, as in: -- ./solver input");
  if (!command_file(*words))
    return fail(error, "%s: %s", *words,
                !access(*words, F_OK) && strchr(*words, '/') ? "it cannot be run"
                : !access(*words, X_OK) ? "no such command; for the file here, put ./ before it"
                                        : "no such command");
  const Launcher *launcher = launcher_called(*words);
  char *const *program = launcher ? program_after(launcher, words + 1) : NULL;
  if (program) invocation->launcher = launcher;
  for (; program && words < program; words++) words_add(&invocation->launcher_words, "%s", *words);
  invocation->ranks = ranks_asked(&invocation->launcher_words);
  invocation->chooses_cpus = words_hold("taskset numactl likwid-pin hwloc-bind", basename(*words));
  // A launcher also looks in the working directory, but a numactl after it would not.
  words_add(&invocation->program, "%s%s", command_file(*words) ? "" : "./", *words);
  while (*++words) words_add(&invocation->program, "%s", *words);
  return true;
}

void invocation_free(Invocation *invocation) {
  free(invocation->variables.list);
  free(invocation->launcher_words.list);
  free(invocation->program.list);
  *invocation = (Invocation){0};
}

// As in "-x OMP_NUM_THREADS=4".
static bool sets_variable_of(const Launch *launch, const Launcher *launcher,
                             const char *const *option, int words_left) {
  return words_left > 1 && words_hold(launcher->forward, *option) && is_assignment(option[1]) &&
         launch_changes(launch, option[1]);
}

void invocation_add_options(const Invocation *invocation, unsigned dropped, Launch *launch) {
  const Launcher *launcher = invocation->launcher;
  const Words *words = &invocation->launcher_words;
  for (int i = 1; i < words->count;) {
    const char *word = words->list[i];
    int skipped = dropped & DROP_COUNT ? option_length(launcher->count_options, word) : 0;
    if (!skipped && dropped & DROP_BINDING) skipped = option_length(launcher->bind_options, word);
    if (sets_variable_of(launch, launcher, words->list + i, words->count - i)) skipped = 2;
    if (!skipped) words_add(&launch->launcher, "%s", word);
    i += MAX(skipped, 1);
  }
}

static const char *filled_in(const char *word, const char *placeholder, int number) {
  TextStream filled;
  text_open(&filled);
  for (const char *at; (at = strstr(word, placeholder)); word = at + strlen(placeholder))
    fprintf(filled.file, "%.*s%d", (int)(at - word), word, number);
  fputs(word, filled.file);
  return text_close_interned(&filled);
}

void launch_fill_in(Launch *launch, int ranks, int threads) {
  Words *lists[] = {&launch->variables, &launch->launcher, &launch->options};
  for (int i = 0; i < COUNT_OF(lists); i++)
    for (const char **word = lists[i]->list; word < lists[i]->list + lists[i]->count; word++)
      *word = filled_in(filled_in(*word, RANKS_PLACEHOLDER, ranks), THREADS_PLACEHOLDER, threads);
}
