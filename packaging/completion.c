// Writes the completion for a shell, from the tables of commands, options and knobs.
//
//   write_completion bash|zsh
//
// Both shells get the same function, _numawhy_offers COMMAND PREVIOUS_WORD. It sets the arrays
// `offers` and `flags`, and `files` if a file's name may follow.
#include "engine/launch/launch.h"
#include "engine/workloads/list.h"
#include "tui/commands/command.h"
#include "tui/lessons/lesson.h"

#include <stdio.h>
#include <string.h>

static bool is_zsh; // which shows what each word means

static void offer(const char *word, const char *meaning) {
  TextStream entry;
  fputs(word, text_open(&entry));
  if (is_zsh && meaning) fprintf(entry.file, ":%s", meaning);
  putchar(' ');
  shell_write_word(stdout, text_close_interned(&entry));
}

static void offer_choices(const Knob *knob) {
  for (const Choice *choice = knob->choices; choice->name; choice++)
    offer(choice->name, choice->help);
}

static void end_case(bool files) { printf(" )%s ;;\n", files ? " files=1" : ""); }

// `command` is a pattern.
static void write_knob(const char *command, KnobId id, const Knob *knob) {
  printf("    %s' --%s'", command, knob->name);
  if (id == KNOB_THREADS) printf(" | %s' -%c'", command, THREADS_LETTER);
  fputs(") offers=(", stdout);
  offer_choices(knob);
  end_case(knob->path);
}

static void write_option(OptionId id) {
  const Option *option = &options[id];
  printf("    *' --%s') offers=(", option->name);
  Text value;
  for (const char *values = option->values; words_next(&values, &value);) offer(value.s, NULL);
  EACH_KNOB (knob)
    if (id == OPTION_SWEEP) offer(text("%s=", knobs[knob].name).s, knobs[knob].help);
  end_case(strstr(option->argument, "FILE") || id == OPTION_THEME || id == OPTION_MACHINE);
}

static void write_values(void) {
  EACH_FLAG_KNOB (knob) {
    if (command_takes_knob(&tune_command, knob))
      write_knob(tune_command.name, knob, command_knob(&tune_command, knob));
    write_knob("*", knob, &knobs[knob]);
  }
  for (OptionId id = 0; id < OPTION_COUNT; id++)
    if (options[id].argument) write_option(id);
}

static void offer_flags(const Command *command) {
  fputs("flags=(", stdout);
  for (OptionId id = 0; id < OPTION_COUNT; id++)
    if (command_takes(command, id)) offer(text("--%s", options[id].name).s, options[id].help);
  EACH_FLAG_KNOB (knob)
    if (command_takes_knob(command, knob))
      offer(text("--%s", knobs[knob].name).s, command_knob(command, knob)->help);
  fputs(" )", stdout);
}

static void write_command(const Command *command) {
  if (*command->name)
    printf("    '%s '*) ", command->name);
  else
    fputs("    *) ", stdout);
  offer_flags(command);
  fputs(" offers=(", stdout);
  if (command->operands == TAKES_WORKLOAD) offer_choices(&knobs[KNOB_WORKLOAD]);
  for (int i = 0; command->operands == TAKES_LESSON && lesson_shipped(i); i++)
    offer(lesson_shipped(i), NULL);
  end_case(command->operands == TAKES_LESSON || command->operands == TAKES_FILES);
}

// While the first word is being typed, COMMAND is empty.
static void write_offers(void) {
  puts("_numawhy_offers() {\n  case \"$1 $2\" in");
  write_values();
  for (const Command *const *command = commands + 1; *command; command++) write_command(*command);
  write_command(&explore_command);
  fputs("  esac\n  [[ -n $1 ]] || offers+=(", stdout);
  for (const Command *const *command = commands + 1; *command; command++)
    offer((*command)->name, (*command)->summary);
  puts(" )\n}");
}

static const char bash[] =
    "_numawhy() {\n"
    "  local offers=() flags=() files='' command=''\n"
    "  ((COMP_CWORD == 1)) || command=${COMP_WORDS[1]}\n"
    "  if [[ \" ${COMP_WORDS[*]:0:COMP_CWORD} \" == *' -- '* ]]; then files=1\n"
    "  else _numawhy_offers \"$command\" \"$3\"; fi\n"
    "  [[ $2 != -* ]] || offers=(\"${flags[*]:-}\") files=''\n"
    "  mapfile -t COMPREPLY < <(compgen -W \"${offers[*]:-}\" ${files:+-f} -- \"$2\")\n"
    "  [[ ${COMPREPLY[0]:-} != *= ]] || compopt -o nospace 2>/dev/null\n"
    "  [[ -z $files ]] || compopt -o filenames 2>/dev/null\n"
    "  return 0\n"
    "}\n"
    "complete -F _numawhy numawhy numawhy-mpi";

// The file is the body of the function _numawhy. What follows -- is completed as a command.
static const char zsh[] =
    "local -a offers flags suffix\n"
    "local files command previous=$words[CURRENT-1] dashes=$words[(i)--] result=1\n"
    "if ((dashes < CURRENT)); then\n"
    "  shift $dashes words\n"
    "  ((CURRENT -= dashes))\n"
    "  _normal\n"
    "  return\n"
    "fi\n"
    "((CURRENT == 2)) || command=$words[2]\n"
    "compset -P 1 '--*=' && previous=${IPREFIX%=} command=$words[2]\n"
    "[[ $previous == --sweep ]] && compset -P 1 '*=' && {\n"
    "  previous=--${${IPREFIX%=}##*=}\n"
    "  compset -P '*,'\n"
    "}\n"
    "_numawhy_offers \"$command\" \"$previous\"\n"
    "[[ $PREFIX == -* ]] && offers=($flags) files=\n"
    "[[ $previous == --sweep ]] && suffix=(-S '')\n"
    "_describe value offers \"$suffix[@]\" && result=0\n"
    "[[ -n $files ]] && _files && result=0\n"
    "return result";

int main(int argc, char **argv) {
  if (argc != 2 || !words_hold("bash zsh", argv[1])) {
    fputs("usage: write_completion bash|zsh\n", stderr);
    return 1;
  }
  is_zsh = !strcmp(argv[1], "zsh");
  workloads_register();
  if (is_zsh) puts("#compdef numawhy numawhy-mpi");
  write_offers();
  puts(is_zsh ? zsh : bash);
  return fflush(stdout) != 0;
}
