// The explorer on the user's program.
#include "tui/commands/explore/screens.h"

#include "engine/base/file.h"
#include "tui/display/glyphs.h"
#include "tui/explorer/program.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

// The program has the standard input, so the keys must come from the terminal itself.
static void take_keys_from_terminal(void) {
  int terminal = isatty(STDIN_FILENO) ? -1 : open("/dev/tty", O_RDWR | O_CLOEXEC);
  if (terminal < 0) return;
  dup2(terminal, STDIN_FILENO);
  close(terminal);
}

// Those that it can have only once it runs are left to the explorer.
static bool check_knobs(const UserProgram *program, Settings settings, Error *error) {
  if (!program_knobs_possible(program->machine, &settings, error)) return false;
  settings_put(&settings, KNOB_PIN, AS_GIVEN);
  settings_put(&settings, KNOB_TOUCH, AS_GIVEN);
  return program_can_start(program, &settings, error);
}

static bool open_copy(const Request *request, const Machine *machine, FILE **copy, Error *error) {
  if (!request->given[OPTION_OUT]) return true;
  const char *path = request_path(request, OPTION_OUT, machine, getpid(), error);
  *copy = path ? file_create(path, request->given[OPTION_FORCE], &(bool){false}, error) : NULL;
  return *copy && (file_empty(*copy) || fail(error, "%s: %s", path, strerror(errno)));
}

static int steer(const Request *request, UserProgram *program, const regex_t *pattern,
                 Error *error) {
  Input input;
  FILE *copy = NULL;
  bool ready = input_open(&input, error);
  take_keys_from_terminal();
  int status = EXIT_REFUSED;
  if (ready && has_terminal("the explorer", "explain -- COMMAND", error) &&
      open_copy(request, program->machine, &copy, error)) {
    Transcript *transcript = transcript_create(pattern, copy);
    Explorer *explorer = explorer_create(program->machine, &request->settings, false);
    program_begin(explorer, steering_create(program, &input, transcript, pattern), program,
                  transcript);
    status = open_screen(request, explorer, 0, error);
    transcript_free(transcript);
  }
  input_close(&input);
  if (!copy || !(ferror(copy) | fclose(copy)) || status) return status;
  error_set(error, "--out %s: not all of the output could be written", request->given[OPTION_OUT]);
  return EXIT_REFUSED;
}

int explore_program(const Request *request, const Machine *machine, Error *error) {
  bool has_pattern = request->given[OPTION_PROGRESS];
  regex_t pattern;
  if (machine->modelled || request->given[OPTION_IDLE_STOP])
    return error_set(error, "--%s cannot be used with your own program",
                     options[machine->modelled ? OPTION_MACHINE : OPTION_IDLE_STOP].name),
           EXIT_REFUSED;
  if (has_pattern && !request_pattern(request, OPTION_PROGRESS, &pattern, error))
    return EXIT_REFUSED;
  UserProgram program;
  bool ready = user_program_read(&program, &(Terms){machine, .runs_once = true}, environment_own(),
                                 request->program, error) &&
               check_knobs(&program, request->settings, error);
  int status =
      ready ? steer(request, &program, has_pattern ? &pattern : NULL, error) : EXIT_REFUSED;
  user_program_free(&program);
  if (has_pattern) regfree(&pattern);
  return status;
}
