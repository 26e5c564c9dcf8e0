// Writes a man page for each command, from the tables of commands, options and knobs.
//
//   write_manual DIRECTORY
#include "engine/plan/program/knobs.h"
#include "engine/workloads/list.h"
#include "tui/commands/help.h"
#include "tui/panels/keymap.h"

#include <ctype.h>
#include <stdio.h>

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

static void section(const char *title) {
  fputs(".SH ", stdout);
  for (; *title; title++) putchar(toupper((unsigned char)*title));
  putchar('\n');
}

static void topic(const char *title) {
  fputs(".SS ", stdout);
  line(title);
}

static void value(const char *name, const char *meaning) {
  puts(".RS");
  item(name, meaning);
  puts(".RE");
}

static const HelpWriter writer = {
    .section = section, .topic = topic, .paragraph = line, .item = item, .value = value};

static void write_keys(void) {
  section("Keys");
  line("A knob's key selects its next value, and the capital letter selects the previous one.");
  for (const Binding *binding = keymap; binding < keymap + ACTION_COUNT; binding++)
    item(*binding->label & 0x80 ? "Arrows" : binding->label, binding->help);
}

static Text page_name(const Command *command) {
  return text("numawhy%s%s", *command->name ? "-" : "", command->name);
}

static void write_introduction(const Command *command) {
  printf(".TH %s 1 \"\" \"numawhy " NUMAWHY_VERSION "\"\n.nh\n.ad l\n.SH NAME\n%s \\- ",
         page_name(command).s, page_name(command).s);
  line(command->summary);
  section("Synopsis");
  for (const char *const *usage = command->usages; *usage; usage++) {
    line(usage_text(command, *usage).s);
    puts(".br");
  }
  if (command == &run_command) line(text("mpirun numawhy-mpi run %s", *command->usages).s);
  section("Description");
  line(text("%s.", command->summary).s);
  if (command->details) line(command->details);
  section("Examples");
  for (const Example *example = command->examples; example->line; example++)
    item(example_text(example).s, example->purpose);
}

static void write_page(const Command *command) {
  write_introduction(command);
  if (command == &explore_command) help_commands(&writer);
  if (command->operands == TAKES_WORKLOAD) help_workloads(&writer);
  help_options(&writer, command);
  help_knobs(&writer, command, command->operands == TAKES_PROGRAM ? program_workloads : NULL);
  if (command == &explore_command) write_keys();
  help_statuses(&writer, command);
  section("See also");
  for (const Command *const *other = commands; *other; other++)
    if (*other != command) line(text("%s(1),", page_name(*other).s).s);
  line("and the manual in share/doc/numawhy.");
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fputs("usage: write_manual DIRECTORY\n", stderr);
    return 1;
  }
  workloads_register();
  for (const Command *const *command = commands; *command; command++) {
    TextStream path;
    fprintf(text_open(&path), "%s/%s.1", argv[1], page_name(*command).s);
    bool opened = freopen(text_close_interned(&path), "w", stdout);
    if (opened) write_page(*command);
    if (!opened || fflush(stdout)) {
      perror(page_name(*command).s);
      return 1;
    }
  }
  return 0;
}
