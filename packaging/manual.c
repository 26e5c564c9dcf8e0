// Writes a command's man page, from the tables of commands, options and knobs.
//
//   write_manual [COMMAND]    without one, the explorer's, which names the others
#include "engine/workloads/list.h"
#include "tui/commands/command.h"
#include "tui/panels/keymap.h"

#include <stdio.h>
#include <string.h>

static void line(const char *words) {
  fputs("\\&", stdout);
  for (; *words; words++)
    fputs(*words == '-'    ? "\\-"
          : *words == '\'' ? "\\(aq"
          : *words == '^'  ? "\\(ha"
                           : (char[]){*words, '\0'},
          stdout);
  putchar('\n');
}

static void item(const char *term, const char *meaning) {
  fputs(".TP\n.B ", stdout);
  line(term);
  line(meaning);
}

static void write_knobs(const Command *command) {
  puts(".SH KNOBS\nThe first value is the default.");
  EACH_KNOB (id) {
    if (!command_takes_knob(command, id)) continue;
    item(id == KNOB_WORKLOAD ? "WORKLOAD" : text("--%s VALUE", knobs[id].name).s,
         knob_help(command, id).s);
    const Knob *knob = command_knob(command, id);
    puts(".RS");
    for (const Choice *choice = knob->choices; choice->name; choice++)
      item(choice->name, choice->help);
    if (knob->free_form) item("or", knob->free_form);
    puts(".RE");
  }
}

static void write_explorer(void) {
  puts(".SH KEYS\nA knob's key selects its next value, and the capital letter selects the previous "
       "one.");
  for (const Binding *binding = keymap; binding < keymap + ACTION_COUNT; binding++)
    item(*binding->label & 0x80 ? "Arrows" : binding->label, binding->help);
  puts(".SH COMMANDS");
  for (const Command *const *other = commands + 1; *other; other++)
    item(text("numawhy-%s(1)", (*other)->name).s, (*other)->summary);
}

int main(int argc, char **argv) {
  workloads_register();
  const Command *command = &explore_command;
  for (const Command *const *other = commands; argc > 1 && *other; other++)
    if (!strcmp((*other)->name, argv[1])) command = *other;
  Text name = text("numawhy%s%s", *command->name ? "-" : "", command->name);
  printf(".TH %s 1 \"\" \"numawhy " NUMAWHY_VERSION "\"\n.nh\n.ad l\n.SH NAME\n%s \\- ", name.s,
         name.s);
  line(*command->name
           ? command->summary
           : "shows where threads run, where their memory is, and what limits their speed");
  fputs(".SH SYNOPSIS\n.B numawhy\n", stdout);
  line(command->usage);
  if (command == &run_command)
    fputs(".br\n.B mpirun numawhy\\-mpi\n", stdout), line(command->usage);
  puts(".SH DESCRIPTION");
  line(text("%s.", command->summary).s);
  puts(".SH OPTIONS");
  for (OptionId id = 0; id < OPTION_COUNT; id++)
    if (command_takes(command, id))
      item(text("--%s %s", options[id].name, options[id].argument ? options[id].argument : "").s,
           options[id].help);
  if (!*command->name) write_explorer();
  if (command_takes_knob(command, KNOB_THREADS) || command->operands == TAKES_LESSON)
    write_knobs(command);
  puts(".SH EXIT STATUS");
  line(EXIT_STATUSES);
  puts(".SH SEE ALSO\nThe manual in share/doc/numawhy.");
  return fflush(stdout) != 0;
}
