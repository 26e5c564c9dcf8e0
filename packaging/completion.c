// Writes the completion for bash, from the tables of commands, options and knobs.
#include "engine/workloads/list.h"
#include "tui/commands/command.h"
#include "tui/lessons/lesson.h"

#include <stdio.h>
#include <string.h>

static void write_choices(KnobId knob) {
  for (const Choice *choice = knobs[knob].choices; choice->name; choice++)
    printf("%s ", choice->name);
}

static void write_values(void) {
  EACH_FLAG_KNOB (knob) {
    printf("    --%s) words='", knobs[knob].name);
    write_choices(knob);
    printf("'%s ;;\n", knobs[knob].path ? " files=1" : "");
  }
  for (OptionId id = 0; id < OPTION_COUNT; id++) {
    if (!options[id].argument) continue;
    printf("    --%s) words='%s", options[id].name, options[id].values ? options[id].values : "");
    EACH_KNOB (knob)
      if (id == OPTION_SWEEP) printf("%s= ", knobs[knob].name);
    printf("'%s ;;\n",
           strstr(options[id].argument, "FILE") || id == OPTION_THEME || id == OPTION_MACHINE
               ? " files=1"
               : "");
  }
}

static void write_command(const Command *command) {
  printf("      %s) flags='", *command->name ? command->name : "*");
  for (OptionId id = 0; id < OPTION_COUNT; id++)
    if (command_takes(command, id)) printf("--%s ", options[id].name);
  EACH_FLAG_KNOB (knob)
    if (command_takes_knob(command, knob)) printf("--%s ", knobs[knob].name);
  fputs("' words='", stdout);
  if (command->operands == TAKES_WORKLOAD) write_choices(KNOB_WORKLOAD);
  for (int i = 0; command->operands == TAKES_LESSON && lesson_shipped(i); i++)
    printf("%s ", lesson_shipped(i));
  printf("'%s ;;\n",
         command->operands == TAKES_LESSON || command->operands == TAKES_FILES ? " files=1" : "");
}

int main(void) {
  workloads_register();
  puts("_numawhy() {\n  local current=$2 words='' flags='' files=''\n  case $3 in");
  write_values();
  puts("    *) case ${COMP_WORDS[1]} in");
  for (const Command *const *command = commands + 1; *command; command++) write_command(*command);
  write_command(*commands);
  fputs("    esac\n    ((COMP_CWORD > 1)) || words=\"$(printf '%s ' ", stdout);
  for (const Command *const *command = commands + 1; *command; command++)
    printf("%s ", (*command)->name);
  for (const Choice *choice = knobs[KNOB_WORKLOAD].choices; choice->name; choice++)
    printf("%s ", choice->name);
  puts(")\" files=''\n    [[ $current != -* ]] || words=$flags files='' ;;\n  esac\n"
       "  mapfile -t COMPREPLY < <(compgen -W \"$words\" ${files:+-f} -- \"$current\")\n"
       "  [[ ${COMPREPLY[0]:-} != *= ]] || compopt -o nospace 2>/dev/null\n"
       "  [[ -z $files ]] || compopt -o filenames 2>/dev/null\n"
       "  return 0\n}\ncomplete -F _numawhy numawhy numawhy-mpi");
  return fflush(stdout) != 0;
}
