// --help and --version, from the tables of commands, options and knobs.
#include "tui/commands/command.h"

#include "kernels/cuda/cuda.h"

#include <stdio.h>

static void print_choices(const Knob *knob) {
  for (const Choice *choice = knob->choices; choice->name; choice++)
    printf("      %-14s%s\n", choice->name, choice->help);
  if (knob->free_form) printf("      or %s\n", knob->free_form);
}

Text knob_help(const Command *command, KnobId id) {
  const Knob *knob = command_knob(command, id);
  if (command->operands == TAKES_PROGRAM) return text("%s", knob->help);
  Text remarks = {""};
  // A general knob is for all, even where one has no use for it.
  for (int i = 0; id >= GENERAL_KNOB_COUNT && i < workload_count; i++)
    if (knob_applies(id, workloads[i])) text_join(&remarks, ", ", workloads[i]->name);
  if (id >= GENERAL_KNOB_COUNT && !*remarks.s) remarks = text("your program");
  if (knob->key) text_join(&remarks, "; ", text("key %c", knob->key).s);
  return remarks.s[0] ? text("%s (%s)", knob->help, remarks.s) : text("%s", knob->help);
}

static void print_knob(const Command *command, KnobId id) {
  printf("  --%-16s%s\n", knobs[id].name, knob_help(command, id).s);
  print_choices(command_knob(command, id));
}

void print_help(const Command *command) {
  if (!*command->name)
    puts("numawhy shows where threads run, where their memory is, and what limits their speed.\n");
  puts("Usage:");
  for (const Command *const *listed = commands; *listed; listed++)
    if (*listed == command || !*command->name)
      printf("  numawhy %s\n      %s\n", (*listed)->usage, (*listed)->summary);
  bool has_knobs = command->operands == TAKES_WORKLOAD;
  if (has_knobs) puts("\nWorkloads:");
  if (has_knobs) print_choices(&knobs[KNOB_WORKLOAD]);
  puts("\nOptions:");
  for (OptionId id = 0; id < OPTION_COUNT; id++) {
    const Option *option = &options[id];
    if (command_takes(command, id))
      printf("  --%-22s%s\n",
             text("%s %s", option->name, option->argument ? option->argument : "").s, option->help);
  }
  if (command_takes_knob(command, KNOB_THREADS))
    puts("\nKnobs (the settings of an experiment; the first value is the default):");
  EACH_FLAG_KNOB (knob)
    if (command_takes_knob(command, knob)) print_knob(command, knob);
  puts("\nExit status: " EXIT_STATUSES);
}

void print_version(void) {
  Text kernels = {""};
  for (Isa isa = 0; isa < ISA_COUNT; isa++)
    if (kernels_for(isa, TYPE_F64))
      text_join(&kernels, ", ",
                text("%s%s", knobs[KNOB_ISA].choices[isa + 1].name,
                     isa_runs_here(isa) ? "" : " (not on this CPU)")
                    .s);
  printf("numawhy %s\nkernels: %s\nmeshes: built-in, .pbf, .stl, .obj, .ply\n"
         "BLAS: loaded on demand\nGPU: %s\n",
         NUMAWHY_VERSION, kernels.s, cuda_calls() ? cuda_calls()->build : "none");
}
