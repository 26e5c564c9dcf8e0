#include "tui/explorer/cursor.h"

#include "tui/display/terminal.h"
#include "tui/explorer/monitor.h"

// The entries of a view that scrolls and has no cursor; or else -1.
static int scrolled_entries(const Scene *scene) {
  const Snapshot *snapshot = scene->snapshot;
  const ProgramView *program = snapshot->program;
  View view = scene_view(scene);
  if (scene_shows_inside(scene))
    return !program                 ? 0
           : view == VIEW_TIME      ? program->thread_count
           : view == VIEW_FUNCTIONS ? program->hotspot_count
                                    : program->array_count;
  if (view == VIEW_MEMORY && snapshot->array_count > FEW_ARRAYS) return snapshot->array_count;
  if (view == VIEW_CODE) return INT16_MAX; // its panel knows where it ends
  return view == VIEW_RANKS ? snapshot->rank_count : -1;
}

static void unselect(Scene *scene) {
  bool in_list = scene_mode(scene) == IN_MONITOR;
  if (in_list && !scene->processes.pid && *scene->processes.filter.s)
    scene->processes.filter = (Text){""};
  else if (scene->cpu < 0 && scene->thread < 0 && !(in_list && scene->processes.pid))
    scene->message = text("Nothing is selected or open. Press q to quit.");
  scene->cpu = scene->thread = -1;
  scene->processes.pid = 0;
}

static void move_on_map(Scene *scene, int key) {
  const Machine *machine = scene->machine;
  int step = step_of(key, machine->cpu_count / machine->group_count[LEVEL_DOMAIN]);
  if (scene_mode(scene) == IN_MONITOR && !scene->overlay && key != INPUT_LEFT &&
      key != INPUT_RIGHT) {
    monitor_move(scene, step_of(key, 1));
    return;
  }
  scene->cpu = scene->cpu < 0 ? 0 : CLAMP(scene->cpu + step, 0, machine->cpu_count - 1);
  scene->processes.pid = 0;
}

void cursor_move(Scene *scene, int key) {
  View view = scene_view(scene);
  int step = step_of(key, 1), threads = scene->snapshot->thread_count;
  scene->has_scrolled = true;
  if (key == INPUT_ESCAPE)
    unselect(scene);
  else if (scene->transcript && view == VIEW_OUTPUT)
    scene->scroll = (int)CLAMP(scene->scroll - step, 0,
                               MIN(transcript_printed(scene->transcript).lines, TRANSCRIPT_LINES));
  else if (scrolled_entries(scene) > 0)
    scene->scroll = CLAMP(scene->scroll + step, 0, scrolled_entries(scene) - 1);
  else if (view == VIEW_THREADS && threads)
    scene->thread = CLAMP(scene->thread + step, 0, threads - 1);
  else if (view == VIEW_MAP)
    move_on_map(scene, key);
  else
    scene->message = text("This view has nothing to select or to scroll.");
}

void choose_view(Scene *scene, int key) {
  View view = (View)(key - '1');
  if (key == INPUT_TAB || key == INPUT_BACK_TAB) {
    view = scene_view(scene);
    do view = (view + (key == INPUT_TAB ? 1 : VIEW_COUNT - 1)) % VIEW_COUNT;
    while (!scene_has_view(scene, view));
  }
  if (!scene_has_view(scene, view)) {
    scene->message = scene_view_lack(scene, view);
    return;
  }
  scene->view = view;
  scene->scroll = 0;
  scene->has_scrolled = false;
}
