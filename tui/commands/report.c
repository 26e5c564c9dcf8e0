#include "tui/commands/command.h"

#include "engine/base/file.h"
#include "tui/reports/page.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool check_destination(const char *path, Error *error) {
  struct stat page;
  if (!path)
    return !isatty(STDOUT_FILENO) || fail(error, "name the page with --out, as in --out page.html");
  return lstat(path, &page) || S_ISREG(page.st_mode) ||
         fail(error, "%s: it is a link, a directory or a device; name a regular file", path);
}

static bool write_page(const Request *request, const SavedList *all, const char *path,
                       Error *error) {
  TextStream page;
  page_write(text_open(&page), all);
  text_close(&page);
  if (!path) puts(page.string);
  bool written = !path || file_write_whole(path, page.string, request->given[OPTION_FORCE], error);
  free(page.string);
  return written;
}

static int report(const Request *request, const Machine *machine, Error *error) {
  (void)machine;
  if (!request->operand_count)
    return error_set(error,
                     "report needs a file, as in 'numawhy report result.json --out page.html'"),
           EXIT_REFUSED;
  const char *path =
      request->given[OPTION_OUT] ? request_path(request, OPTION_OUT, NULL, getpid(), error) : NULL;
  if (request->given[OPTION_OUT] && !path) return EXIT_REFUSED;
  SavedList all = {0};
  bool written =
      check_destination(path, error) &&
      saved_read_all(request->operands, request->operand_count, MOST_CHAPTERS, &all, error) &&
      write_page(request, &all, path, error);
  saved_list_free(&all);
  return written ? EXIT_SUCCESS : EXIT_REFUSED;
}

const Command report_command = {
    .name = "report",
    .summary = "Makes one HTML page of saved results, for a ticket or a report",
    .details =
        "It reads recordings, profiles, and what run, plan, doctor, explain, tune and compare "
        "write with --format json. Results that are alike are also compared.",
    .group = FOR_SAVED_RESULTS,
    .usages = {"FILE... --out PAGE.html [OPTIONS]"},
    .examples = {{"report job.json --out ticket.html", "what the doctor found"},
                 {"report a.json b.json --out lab.html", "two runs, compared"}},
    .statuses = {[EXIT_SUCCESS] = "The page was written, whatever its verdict"},
    .options = {[OPTION_OUT] = true, [OPTION_FORCE] = true},
    .run = report,
    .operands = TAKES_FILES,
};
