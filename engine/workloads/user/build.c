// Compiles and loads the user's kernel, and keeps every build.
#include "engine/workloads/user/user.h"

#include "engine/base/file.h"
#include "engine/base/foreign.h"
#include "engine/workloads/user/compiler.h"
#include "engine/workloads/user/declaration.h"
#include "engine/workloads/user/library.h"

#include <fenv.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const Build *_Atomic newest;

const Build *build_find(const Settings *settings) {
  const char *path = settings_get(settings, KNOB_KERNEL),
             *cflags = settings_get(settings, KNOB_CFLAGS);
  const Build *build = newest;
  while (build &&
         (build->path != path || build->cflags != cflags || build->rebuilds != settings->rebuilds))
    build = build->earlier;
  return build;
}

// Returns the bytes of its library, which the caller frees.
static char *make_library(Build *build, const atomic_bool *cancel, size_t *size, Error *error) {
  int file = file_open(build->path, false, error);
  if (file < 0) {
    error_set(error, "--kernel %s: %s", build->path, error->text);
    return NULL;
  }
  bool ready = is_library(build->path, file);
  close(file);
  if (ready) return file_read(build->path, LIBRARY_LIMIT, size, error);
  Compilation compilation = {.source = build->path,
                             .flags = knob_choice(KNOB_CFLAGS, build->cflags) < 0 ? build->cflags
                                                                                  : DEFAULT_CFLAGS,
                             .cancel = cancel};
  char *library = compile(&compilation, size, error);
  build->compiler = compilation.command;
  build->messages = compilation.messages;
  return library;
}

static void name_places(Build *build) {
  static const char *const places[PLACE_COUNT] = {[IN_FILL] = "in fill()",
                                                  [IN_STEP] = "in step()",
                                                  [IN_CHECK] = "in check()",
                                                  [IN_LOADING] = "as it was loaded"};
  Text file = text("%.255s", basename(build->path));
  for (char *at = file.s; *at; at++)
    if (*at < ' ' || *at > '~') *at = '?';
  for (Place place = 0; place < PLACE_COUNT; place++)
    build->places[place] = text("your kernel %s, %s", file.s, places[place]);
}

static bool make(Build *build, const atomic_bool *cancel, Error *error) {
  size_t size;
  char *bytes = make_library(build, cancel, &size, error);
  if (!bytes) return false;
  name_places(build);
  fenv_t arithmetic; // a library of -ffast-math may change it, for every thread that we start later
  fegetenv(&arithmetic);
  foreign_code = build->places[IN_LOADING].s;
  void *library = library_load(bytes, size, build->compiler ? NULL : build->path, error);
  if (library) build->array_count = declaration_read(library, &build->kernel, error);
  foreign_code = NULL;
  fesetenv(&arithmetic);
  free(bytes);
  if (!build->array_count) return fail(error, "%s: %s", build->path, error->text);
  return true;
}

// Only one thread builds at a time: the front end before the engine starts, and then the engine.
bool build_kernel(const Settings *settings, const atomic_bool *cancel, const char **messages,
                  Error *error) {
  const Build *found = build_find(settings);
  if (found) *messages = found->messages;
  if (found || settings_is_default(settings, KNOB_KERNEL)) return true; // the plan asks for a file
  Build *build = allocate(1, sizeof *build);
  *build = (Build){.path = settings_get(settings, KNOB_KERNEL),
                   .cflags = settings_get(settings, KNOB_CFLAGS),
                   .rebuilds = settings->rebuilds,
                   .earlier = newest};
  bool made = make(build, cancel, error);
  *messages = build->messages;
  if (made)
    newest = build;
  else
    free(build);
  return made;
}
