// The processes of a job, the busiest first, and then its neighbours.
#include "tui/panels/panel.h"

#include "engine/launch/launchers.h"
#include "engine/snapshot/gpu_use.h"

enum { NAME_COLUMN = 9, LONGEST_NAME = 32, BUSY_WIDTH = 6, ROOMY = 70 };

static int height(const Scene *scene, int width, int room) {
  (void)width;
  return MIN(1 + scene->snapshot->process_count, room);
}

static Text remark_on(const ProcessView *process) {
  const char *environment = process->environment;
  if (!process->target)
    return process->job_name ? text(" (a neighbour: %s)", process->job_name)
                             : text(" (a neighbour)");
  // Slurm calls a batch script task 0.
  bool is_rank = launcher_of(environment) || !scheduler_of(environment);
  return is_rank && process_rank(process) >= 0 ? text(" (rank %d)", process_rank(process))
                                               : (Text){""};
}

static void draw_processes(const Scene *scene, Area area) {
  const Snapshot *snapshot = scene->snapshot;
  int count = scene_is_current(scene) ? snapshot->process_count : 0,
      rows = count < area.height ? count : area.height - 2, name_width = NAME_SIZE - 1,
      user_width = 0;
  for (const ProcessView *process = snapshot->processes; process < snapshot->processes + rows;
       process++) {
    if (area.width >= ROOMY)
      name_width = CLAMP(text_width(process_title(process)), name_width, LONGEST_NAME);
    if (process->user && !process->ours)
      user_width = MAX(user_width, MAX(text_width(process->user), text_width("user")) + 2);
  }
  int name = NAME_COLUMN + user_width, busy_end = name + name_width + BUSY_WIDTH,
      cpus = busy_end + 2;
  draw(area, 0, 0, ROLE_DIM, "    pid  %-*s%-*s  busy  on CPUs", user_width,
       user_width ? "user" : "", name_width, "name");
  for (int y = 1; y <= rows; y++) {
    const ProcessView *process = &snapshot->processes[y - 1];
    IdSet masks = {0};
    EACH_THREAD (thread, snapshot, process)
      if (thread->busy || !process->busy_count) idset_unite(&masks, &thread->allowed);
    Style style = process->busy_count && process->target ? ROLE_TEXT : ROLE_DIM;
    draw(area, 0, y, style, "%7d", process->pid);
    if (user_width && process->user)
      draw(area_part(area, NAME_COLUMN, y, user_width - 2, 1), 0, 0, style, "%s", process->user);
    draw(area_part(area, name, y, name_width, 1), 0, 0, style, "%s", process_title(process));
    draw_right(area, busy_end, y, style, "%s/%d",
               snapshot->progress < 1 ? "?" : text("%d", process->busy_count).s,
               process->thread_count);
    int x = draw(area, cpus, y, style, "%s", idset_text(&masks, MAX(area.width - cpus, 8)).s);
    IdSet gpus = process_gpus(snapshot, process);
    if (idset_count(&gpus))
      x = draw(area, x, y, style, " and GPU%s %s", plural(idset_count(&gpus)),
               idset_text(&gpus, 20).s);
    draw(area, x, y, ROLE_DIM, "%s", remark_on(process).s);
  }
  if (rows < count) draw(area, NAME_COLUMN, rows + 1, ROLE_DIM, "and %d more", count - rows);
}

const Panel processes_panel = {"Processes", height, draw_processes};
