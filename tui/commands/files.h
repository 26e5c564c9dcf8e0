// The files that --record and --out name.
#pragma once

#include "tui/commands/command.h"

typedef struct {
  Recorder *recorder;
  FILE *report;
  const char *report_path;
  bool report_is_new;
} Files;

// Opens both or neither, so that a refusal leaves nothing in the way of the next attempt.
bool files_open(const Request *request, const Machine *machine, int pid, Files *files,
                Error *error);
// Only --out.
bool files_open_report(const Request *request, const Machine *machine, int pid, Files *files,
                       Error *error);
// Makes --out the standard output.
void files_redirect(const Files *files);
// Instead of that, for a command that has nothing to report.
void files_abandon(const Files *files);
// Half a report would pass for a whole one, and block the next attempt.
void files_remove_if_unwritten(const Files *files);
