#include "tui/commands/files.h"

#include "engine/base/file.h"
#include "tui/commands/ending.h"
#include "tui/display/glyphs.h"

#include <string.h>
#include <unistd.h>

bool files_open_report(const Request *request, const Machine *machine, int pid, Files *files,
                       Error *error) {
  if (!request->given[OPTION_OUT]) return true;
  files->report_path = request_path(request, OPTION_OUT, machine, pid, error);
  const char *extension = files->report_path ? strrchr(files->report_path, '.') : NULL;
  if (extension && !strcmp(extension, ".html"))
    print_line(stderr,
               "numawhy: %s will not be HTML. For a page, save --format json, and give that file "
               "to numawhy report",
               files->report_path);
  if (files->report_path)
    files->report =
        file_create(files->report_path, request->given[OPTION_FORCE], &files->report_is_new, error);
  return files->report;
}

bool files_open(const Request *request, const Machine *machine, int pid, Files *files,
                Error *error) {
  *files = (Files){0};
  if (!request_recorder(request, machine, pid, &files->recorder, error)) return false;
  if (files_open_report(request, machine, pid, files, error)) return true;
  recorder_abandon(files->recorder);
  return false;
}

void files_redirect(const Files *files) {
  if (!files->report) return;
  file_empty(files->report);
  dup2(fileno(files->report), STDOUT_FILENO);
  fclose(files->report);
}

void files_abandon(const Files *files) {
  if (files->report) fclose(files->report);
  if (files->report_is_new) unlink(files->report_path);
}

void files_remove_if_unwritten(const Files *files) {
  if (files->report_is_new && !output_was_written(&(Error){""})) unlink(files->report_path);
}
