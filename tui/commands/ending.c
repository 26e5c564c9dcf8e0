#include "tui/commands/ending.h"

#include "engine/base/file.h"
#include "engine/runtime/ranks.h"
#include "tui/display/glyphs.h"
#include "tui/display/signals.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

static int first_failure; // an error number
static Text rescue;       // where the results went instead

int flush_output(void) {
  int failure = fflush(stdout) || ferror(stdout) ? errno : 0, copy = dup(STDOUT_FILENO);
  if (copy >= 0 && close(copy) && !failure) failure = errno; // NFS tells of a full disk only now
  clearerr(stdout);
  if (!first_failure) first_failure = failure;
  return failure;
}

static bool print_into(int descriptor, void (*print)(const void *), const void *context) {
  dup2(descriptor, STDOUT_FILENO);
  print(context);
  return !flush_output();
}

void print_or_rescue(const Request *request, void (*print)(const void *context),
                     const void *context) {
  static const char *const extensions[] = {
      [FORMAT_TEXT] = "txt", [FORMAT_JSON] = "json", [FORMAT_CSV] = "csv"};
  bool reader_has_gone = poll(&(struct pollfd){.fd = STDOUT_FILENO}, 1, 0) > 0;
  print(context);
  flush_output();
  int failure = first_failure; // which `print` may have met already
  if (!failure || (failure == EPIPE && !reader_has_gone && !signals_pending())) return;
  Text name = file_unused_name("numawhy-results", extensions[request->format]);
  FILE *file = file_create(name.s, false, &(bool){false}, &(Error){""});
  bool saved = file && print_into(fileno(file), print, context);
  if (file) fclose(file);
  if (file && !saved) unlink(name.s);
  if (saved)
    rescue = text("; the results are in %s instead", name.s);
  else if (print_into(STDERR_FILENO, print, context))
    rescue = text("; the results are above instead");
}

bool output_was_written(Error *error) {
  flush_output();
  if (!first_failure) return true;
  return fail(error, "the output could not be written: %s%s", strerror(first_failure), rescue.s);
}

int conclude(const Request *request, int status, Error *error) {
  int ending = signals_pending();
  Error said = {""}, unwritten;
  if (status >= EXIT_REFUSED) said = *error;
  if (ending && (ending != SIGINT || *said.text))
    error_set(&said, "interrupted by %s%s%s", signal_name(ending), *said.text ? ": " : "",
              said.text);
  if (!request->program && !output_was_written(&unwritten)) {
    // As for any command, a reader that has seen enough is nothing to speak of.
    if (first_failure == EPIPE && !*rescue.s && !*said.text) signals_end_by_closed_pipe();
    error_set(&said, "%s%s%s", said.text, *said.text ? "; " : "", unwritten.text);
    status = EXIT_REFUSED;
  }
  if (status >= EXIT_REFUSED) ranks()->give_up(status, said.text);
  if (*said.text) print_line(stderr, "numawhy: %s", said.text);
  if (ending) signals_end_by(ending);
  return status;
}
