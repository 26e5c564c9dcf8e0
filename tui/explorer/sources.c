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

void sources_rebuild(Explorer *explorer) {
  Scene *scene = &explorer->scene;
  Lesson *lesson = explorer->lesson;
  Settings rebuilt = scene->sweeping ? explorer->before_sweep : scene->settings;
  rebuilt.rebuilds = ++explorer->sources.rebuilds;
  change_undoably(explorer, &rebuilt);
  for (int i = lesson ? lesson->at : 0; lesson && i < lesson->count; i++)
    lesson->steps[i].settings.rebuilds = rebuilt.rebuilds;
}

bool sources_follow(Explorer *explorer, double now) {
  const char *path = explorer->scene.watching ? NULL : settings_source(&explorer->scene.settings);
  struct stat status;
  if (!path || stat(path, &status)) return false;
  SourceFile *file = explorer->sources.files;
  while (file->path && file->path != path && file + 1 < explorer->sources.files + KEPT_SOURCES)
    file++;
  if (file->path != path) *file = (SourceFile){.path = path, .built = status};
  if (!is_same(&status, &file->seen)) {
    file->seen = status;
    file->seen_at = now;
  }
  if (is_same(&status, &file->built) || now < file->seen_at + settling_seconds) return false;
  file->built = status;
  sources_rebuild(explorer);
  return true;
}
