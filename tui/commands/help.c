// --help and --version, from the tables of commands, options and knobs.
#include "tui/commands/help.h"

#include "engine/observe/sampler/instruction.h"
#include "engine/plan/program/knobs.h"
#include "kernels/cuda/cuda.h"
#include "tui/commands/output.h"

#include <stdio.h>
#include <string.h>

static const char *const group_titles[COMMAND_GROUP_COUNT] = {
    [FOR_LEARNERS] = "To learn and to experiment",
    [FOR_USERS] = "For your own program or job",
    [FOR_ADMINISTRATORS] = "For administrators (also: doctor --all)",
    [FOR_SAVED_RESULTS] = "For saved results"};

static const char *const option_titles[OPTION_TOPIC_COUNT] = {[OPTIONS_OF_INPUT] =
                                                                  "What to look at",
                                                              [OPTIONS_OF_MEASURING] = "Measuring",
                                                              [OPTIONS_OF_OUTPUT] = "Output",
                                                              [OPTIONS_OF_SCREEN] = "Screen",
                                                              [OPTIONS_OF_HELP] = "About numawhy"};

static const char *const knob_titles[KNOB_TOPIC_COUNT] = {[KNOBS_OF_WORKLOAD] = "The problem",
                                                          [KNOBS_OF_THREADS] = "Threads",
                                                          [KNOBS_OF_MEMORY] = "Memory",
                                                          [KNOBS_OF_CODE] = "Code",
                                                          [KNOBS_OF_GPU] = "GPU"};

Text usage_text(const Command *command, const char *usage) {
  return text("numawhy %s%s%s", command->name, *command->name ? " " : "", usage);
}

Text example_text(const Example *example) {
  return text("numawhy%s%s", *example->line ? " " : "", example->line);
}

// Before the first item under it, so that no topic is empty.
static void begin_topic(const HelpWriter *writer, const char *title, const char **current) {
  if (*current != title) writer->topic(title);
  *current = title;
}

void help_commands(const HelpWriter *writer) {
  const char *topic = NULL;
  writer->section("Commands");
  for (CommandGroup group = 0; group < COMMAND_GROUP_COUNT; group++) {
    for (const Command *const *command = commands; *command; command++) {
      if (*command == &explore_command || (*command)->group != group) continue;
      begin_topic(writer, group_titles[group], &topic);
      writer->item((*command)->name, (*command)->summary);
    }
  }
}

void help_workloads(const HelpWriter *writer) {
  writer->section("Workloads");
  for (int i = 0; i < workload_count; i++) writer->item(workloads[i]->name, workloads[i]->summary);
}

// "-t, --threads VALUE"
static Text flag_text(char letter, const char *name, const char *argument) {
  Text flag = letter ? text("-%c, --%s", letter, name) : text("--%s", name);
  if (argument) text_join(&flag, " ", argument);
  return flag;
}

void help_options(const HelpWriter *writer, const Command *command) {
  const char *current = NULL;
  writer->section("Options");
  for (OptionTopic topic = 0; topic < OPTION_TOPIC_COUNT; topic++) {
    for (OptionId id = 0; id < OPTION_COUNT; id++) {
      const Option *option = &options[id];
      if (option->topic != topic || !command_takes(command, id)) continue;
      begin_topic(writer, option_titles[topic], &current);
      writer->item(flag_text(option->letter, option->name, option->argument).s, option->help);
    }
  }
}

static KnobTopic topic_of(KnobId knob) {
  return knobs[knob].reach == ACTS_ON_GPU ? KNOBS_OF_GPU : knobs[knob].topic;
}

// " (gemv, bicgstab; key m)", or nothing.
static Text knob_remarks(const Command *command, KnobId id, const Workload *only) {
  Text remarks = {""};
  // A general knob is for all, even where one has no use for it.
  if (!only && id >= GENERAL_KNOB_COUNT) {
    for (int i = 0; i < workload_count; i++)
      if (knob_applies(id, workloads[i])) text_join(&remarks, ", ", workloads[i]->name);
    if (!*remarks.s) remarks = text("your program");
  }
  if (knobs[id].key && command == &explore_command)
    text_join(&remarks, "; ", text("key %c", knobs[id].key).s);
  return *remarks.s ? text(" (%s)", remarks.s) : remarks;
}

static void describe_knob(const HelpWriter *writer, const Command *command, KnobId id,
                          const Workload *only) {
  const Knob *knob = only ? knob_in(id, only) : &knobs[id];
  Text flag = flag_text(id == KNOB_THREADS ? THREADS_LETTER : 0, knob->name, "VALUE"),
       meaning = text("%s%s", knob->help, knob_remarks(command, id, only).s);
  if (!writer->value) {
    writer->item(flag.s, text("%s: %s", meaning.s, knob_values_text(knob).s).s);
    return;
  }
  writer->item(flag.s, meaning.s);
  for (const Choice *choice = knob->choices; choice->name; choice++)
    if (!only || only->only_own_knobs || workload_has_value(only, id, choice->name))
      writer->value(choice->name, choice->help);
  if (knob->free_form) writer->value("or", only && id == KNOB_SIZE ? only->sizes : knob->free_form);
}

void help_knobs(const HelpWriter *writer, const Command *command, const Workload *workload) {
  const char *current = NULL;
  for (KnobTopic topic = 0; topic < KNOB_TOPIC_COUNT; topic++) {
    EACH_FLAG_KNOB (id) {
      if (topic_of(id) != topic || !command_takes_knob(command, id)) continue;
      if (workload && !knob_applies(id, workload)) continue;
      if (!current) {
        writer->section("Knobs");
        writer->paragraph("These are the settings of a run. The first value is the default.");
      }
      begin_topic(writer, knob_titles[topic], &current);
      describe_knob(writer, command, id, workload);
    }
  }
}

void help_statuses(const HelpWriter *writer, const Command *command) {
  writer->section("Exit status");
  for (int status = 0; status < COUNT_OF(command->statuses); status++) {
    const char *meaning = command->statuses[status];
    if (!meaning && status == EXIT_REFUSED) meaning = "Refused: one line on stderr names the cause";
    if (meaning) writer->item(text("%d", status).s, meaning);
  }
}

// From here on, the form for a terminal.

enum { INDENT = 2, STATUS_COLUMN = 7, NAME_COLUMN = 15, TOPIC_COLUMN = 19, FLAG_COLUMN = 25 };

// The words begin at `column`, beside the term if that leaves room, and wrap to that column.
static void print_beside(int indent, const char *term, int column, const char *words) {
  int at = printf("%*s%s", indent, "", term);
  if (*term && at + 2 > column) {
    putchar('\n');
    at = 0;
  }
  printf("%*s", column - 1 - at, "");
  print_words(stdout, column - 1, column, PAGE_WIDTH - 1, words);
}

static void print_section(const char *title) { printf("\n%s:\n", title); }
static void print_topic(const char *title) { printf("%*s%s\n", INDENT, "", title); }
static void print_indented(const char *words) { print_beside(0, "", INDENT, words); }

// Each kind of term has its own column, so that short ones leave more room for their meanings.
static void print_item(const char *term, const char *meaning) {
  int column = *term == '-' ? FLAG_COLUMN : term[1] ? NAME_COLUMN : STATUS_COLUMN;
  print_beside(2 * INDENT, term, column, meaning);
}

static void print_value(const char *name, const char *meaning) {
  print_beside(4 * INDENT, name, FLAG_COLUMN, meaning);
}

static const HelpWriter full = {.section = print_section,
                                .topic = print_topic,
                                .paragraph = print_indented,
                                .item = print_item,
                                .value = print_value},
                        brief = {.section = print_section,
                                 .topic = print_topic,
                                 .paragraph = print_indented,
                                 .item = print_item};

static void print_examples(const Command *command) {
  int width = 0;
  for (const Example *example = command->examples; example->line; example++)
    width = MAX(width, (int)strlen(example_text(example).s));
  puts("Examples:");
  for (const Example *example = command->examples; example->line; example++)
    printf("  %-*s  # %s\n", width, example_text(example).s, example->purpose);
}

static void print_usage(const Command *command) {
  print_section("Usage");
  if (command == &explore_command) puts("  numawhy COMMAND ...");
  for (const char *const *usage = command->usages; *usage; usage++)
    printf("  %s\n", usage_text(command, *usage).s);
  putchar('\n');
  print_indented(text("%s. %s", command->summary, command->details ? command->details : "").s);
}

static void print_flag_names(const Command *command) {
  print_section("Flags of the explorer");
  for (KnobTopic topic = 0; topic < KNOB_TOPIC_COUNT; topic++) {
    Text names = {""};
    EACH_FLAG_KNOB (id)
      if (topic_of(id) == topic) text_add(&names, "--%s ", knobs[id].name);
    print_beside(2 * INDENT, knob_titles[topic], TOPIC_COLUMN, names.s);
  }
  Text names = {""};
  for (OptionId id = 0; id < OPTION_COUNT; id++)
    if (command_takes(command, id)) text_add(&names, "--%s ", options[id].name);
  print_beside(2 * INDENT, "Options", TOPIC_COLUMN, names.s);
}

static void print_overview(void) {
  help_commands(&full);
  help_workloads(&full);
  print_flag_names(&explore_command);
  puts("\nMore help:\n"
       "  numawhy COMMAND -h   its examples, its flags and its exit statuses\n"
       "  numawhy WORKLOAD -h  the explorer's flags, and what their values mean\n"
       "  man numawhy          all of that, and the explorer's keys");
}

void print_help(const Command *command, const Request *request) {
  bool is_specific = request->names_workload || settings_are_of_program(&request->settings);
  print_examples(command);
  print_usage(command);
  if (command == &explore_command && !is_specific) {
    print_overview();
    return;
  }
  bool is_of_all_workloads = command->operands == TAKES_WORKLOAD && !is_specific;
  if (is_of_all_workloads) help_workloads(&full);
  help_options(&full, command);
  help_knobs(is_of_all_workloads ? &brief : &full, command,
             is_specific ? settings_workload(&request->settings) : NULL);
  help_statuses(&full, command);
  if (is_of_all_workloads)
    printf("\n'numawhy %s WORKLOAD -h' lists only its knobs, and explains each value.\n",
           command->name);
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
         numawhy_version, kernels.s,
         cuda_calls() ? cuda_calls()->build : "none (built without CUDA)");
  printf("MPI: %s\nexplain: %s\nhwloc: %s%s\n",
         HAS_MPI ? "in the separate program numawhy-mpi" : "none (built without numawhy-mpi)",
         instructions_are_decoded ? "sees which arrays a loop uses"
                                  : "does not see which arrays a loop uses (built without Zydis)",
         HWLOC_RELEASE, KNOWS_CPU_KINDS ? "" : " (too old to tell fast cores from slow ones)");
}
