// The file is polled, since inotify hears nothing of what another host saves to a shared disk.
#include "tui/explorer/sources.h"

#include "tui/explorer/changes.h"

#include <string.h>

// An editor or a linker may write it in pieces.
static const double settling_seconds = 0.15;

static bool is_same(const struct stat *a, const struct stat *b) {
  return a->st_ino == b->st_ino && a->st_size == b->st_size &&
         a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

static bool gave_a_rate(const Journal *journal, int64_t rebuilds) {
  for (int i = 0; i < journal->trial_count; i++)
    if (journal->trials[i].settings.rebuilds == rebuilds) return true;
  return false;
}

void sources_rebuild(Explorer *explorer) {
  Scene *scene = &explorer->scene;
  Lesson *lesson = explorer->lesson;
  Settings rebuilt = scene->sweeping ? explorer->before_sweep : scene->settings;
  int64_t old = rebuilt.rebuilds;
  rebuilt.rebuilds = ++explorer->sources.rebuilds;
  if (gave_a_rate(&explorer->journal, old)) {
    change_undoably(explorer, &rebuilt);
  } else { // it may not exist, and to return to it would compile the new file under its number
    for (int i = 0; i < explorer->undo_count; i++)
      if (explorer->undo[i].rebuilds == old) explorer->undo[i].rebuilds = rebuilt.rebuilds;
    change_settings(explorer, &rebuilt);
  }
  for (int i = lesson ? lesson->at : 0; lesson && i < lesson->count; i++)
    lesson->steps[i].settings.rebuilds = rebuilt.rebuilds;
}

// One that is new to us counts as built in the state that it has.
static SourceFile *source_file(SourceFiles *sources, const char *path, const struct stat *status) {
  SourceFile *file = sources->files;
  while (file->path && file->path != path && file + 1 < sources->files + KEPT_SOURCES) file++;
  if (file->path != path) *file = (SourceFile){.path = path, .built = *status};
  return file;
}

static void note_sources(SourceFiles *sources, const Settings *settings) {
  struct stat status;
  EACH_KNOB (knob)
    if (knobs[knob].is_source && !stat(settings_get(settings, knob), &status))
      source_file(sources, settings_get(settings, knob), &status);
}

void sources_begin(Explorer *explorer) {
  note_sources(&explorer->sources, &explorer->scene.settings);
  for (int i = 0; explorer->lesson && i < explorer->lesson->count; i++)
    note_sources(&explorer->sources, &explorer->lesson->steps[i].settings);
}

bool sources_follow(Explorer *explorer, double now) {
  const char *path = explorer->scene.watching ? NULL : settings_source(&explorer->scene.settings);
  struct stat status;
  if (!path || stat(path, &status)) return false;
  SourceFile *file = source_file(&explorer->sources, path, &status);
  if (!is_same(&status, &file->seen)) {
    file->seen = status;
    file->seen_at = now;
  }
  if (is_same(&status, &file->built) || now < file->seen_at + settling_seconds) return false;
  file->built = status;
  sources_rebuild(explorer);
  return true;
}
