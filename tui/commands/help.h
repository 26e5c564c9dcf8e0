// The parts that --help and the man pages share. A writer gives them their form.
#pragma once

#include "tui/commands/command.h"

typedef struct {
  void (*section)(const char *title);
  void (*topic)(const char *title); // within a section
  void (*paragraph)(const char *words);
  void (*item)(const char *term, const char *meaning);
  void (*value)(const char *name, const char *meaning); // of the last item; NULL to list only names
} HelpWriter;

// "numawhy run WORKLOAD [KNOBS] [OPTIONS]"
Text usage_text(const Command *command, const char *usage);
// "numawhy run axpy"
Text example_text(const Example *example);

void help_commands(const HelpWriter *writer);
void help_workloads(const HelpWriter *writer);
void help_options(const HelpWriter *writer, const Command *command);
// Those of one workload, or all that the command takes if that is NULL.
void help_knobs(const HelpWriter *writer, const Command *command, const Workload *workload);
void help_statuses(const HelpWriter *writer, const Command *command);

// It is about the workload or the program of the request, if that has one.
void print_help(const Command *command, const Request *request);
void print_version(void);
