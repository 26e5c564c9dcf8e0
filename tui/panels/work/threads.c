// A row for each thread.
#include "tui/panels/keymap.h"
#include "tui/panels/panel.h"

#include <math.h>

enum { FIGURES_WIDTH = 58, WATCHED_WIDTH = 80 };

static int height(const Scene *scene, int width, int room) {
  (void)width;
  return MIN(1 + MAX(scene->snapshot->thread_count, 1), MAX(room, 9));
}

static Text id_text(int id) { return id < 0 ? text("?") : text("%d", id); }

static void draw_share(Area area, int end, double share, bool alarming) {
  draw_right(area, end, 0,
             isnan(share) ? ROLE_DIM
             : alarming   ? ROLE_SHARED
                          : ROLE_TEXT,
             "%s", percent_text(share).s);
}

static void draw_thread(const Scene *scene, Area row, int index, int mask_width, double most_work) {
  const Machine *machine = scene->machine;
  const ThreadView *thread = &scene->snapshot->threads[index];
  int home = machine_home(machine, thread->cpu), x = 8 + mask_width;
  draw(row, 0, 0, ROLE_TITLE | (index == scene->thread ? INVERTED : 0), "%6d", index);
  draw(area_part(row, 8, 0, mask_width, 1), 0, 0, ROLE_TEXT, "%s",
       idset_text(&thread->allowed, mask_width).s);
  draw_right(row, x + 5, 0, ROLE_TEXT, "%s", id_text(thread->cpu).s);
  draw_right(row, x + 11, 0, node_style(home), "%s",
             id_text(home < 0 ? -1 : machine->nodes[home].id).s);
  draw_right(row, x + 18, 0, thread->migrations > 0 ? ROLE_MIXED : ROLE_DIM, "%s",
             isnan(thread->migrations) ? "?" : text("%.0f", thread->migrations).s);
  draw_share(row, x + 27, thread->waiting, thread->waiting >= NOTABLE_LOAD);
  if (scene->watching) {
    const ProcessView *process = process_of(scene->snapshot, thread);
    draw_share(row, x + 36, thread->running, false);
    Text remark = process->ours || !process->user ? (Text){""} : text("user %s", process->user);
    if (!process->target) text_join(&remark, ", ", "a neighbour");
    x = draw(row, x + 38, 0, thread->busy ? ROLE_TEXT : ROLE_DIM, "%7d  %s", thread->tid,
             thread->name);
    if (*remark.s) draw(row, x + 1, 0, ROLE_DIM, "(%s)", remark.s);
    return;
  }
  draw_share(row, x + 36, thread->barrier_share, thread->barrier_share >= NOTABLE_LOAD);
  draw_share(row, x + 43, thread->local, thread->local < 0.5);
  if (isnan(thread->work_share)) {
    draw_share(row, x + 50, NAN, false);
    return;
  }
  draw_right(row, x + 50, 0, ROLE_TEXT, "%s%%", figure_text(100 * thread->work_share).s);
  draw_bar(row, x + 51, 0, MIN(row.width - x - 51, 140), node_style(home),
           thread->work_share / most_work);
}

static void draw_threads(const Scene *scene, Area area) {
  const Snapshot *snapshot = scene->snapshot;
  int count = snapshot->thread_count, mask_width = CLAMP((area.width - FIGURES_WIDTH) / 2, 5, 24);
  if (scene->watching) mask_width = CLAMP((area.width - WATCHED_WIDTH) / 2, 5, 24);
  draw(area_take_top(&area, 1), 0, 0, ROLE_DIM, "thread  %-*s  CPU  NUMA  moves  waiting  %s",
       mask_width, "mask", scene->watching ? "running      tid  name" : "barrier  local   work");
  if (!count && !scene->watching)
    draw(area, 0, 0, ROLE_DIM, "There are no threads until an experiment runs.");
  double most_work = 0;
  for (int i = 0; i < count; i++) most_work = fmax(most_work, snapshot->threads[i].work_share);
  int rows = count > area.height ? area.height - 1 : count,
      first = scroll_list(area, scene->scroll, scene->thread, rows, count);
  for (int y = 0; y < rows; y++) {
    Area row = area_part(area, 0, y, area.width, 1);
    draw_thread(scene, row, first + y, mask_width, most_work);
    mark_button(row, (Button){CHOOSE_THREAD, first + y});
  }
  if (rows < count)
    draw(area, 0, rows, ROLE_DIM, "Threads %d to %d, of %d; ↑ and ↓ scroll", first,
         first + rows - 1, count);
}

const Panel threads_panel = {"Threads", height, draw_threads};
