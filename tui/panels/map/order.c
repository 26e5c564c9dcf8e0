// The CPU that the plan gives each thread, in the threads' order.
#include "tui/panels/panel.h"

static void draw_order(const Scene *scene, Area area) {
  const Snapshot *snapshot = scene->snapshot;
  if (snapshot->thread_count && snapshot->threads[0].planned_cpu == UNPINNED) {
    draw_wrapped(area, ROLE_DIM,
                 "The threads are not pinned: the kernel would choose among the usable CPUs.");
    return;
  }
  int highest = 0;
  for (int i = 0; i < snapshot->thread_count; i++)
    highest = MAX(highest, snapshot->threads[i].planned_cpu);
  int count = snapshot->thread_count, cpu_width = text_width(text("%d ", highest).s);
  int thread_width = text_width(text(" %d→", count - 1).s);
  if (area.width / (cpu_width + thread_width) * area.height < count) thread_width = 0;
  int width = thread_width + cpu_width, across = MAX(area.width / width, 1);
  if (across > 8 && (across - across % 8) * area.height >= count) across -= across % 8;
  for (int i = 0; i < MIN(count, across * area.height); i++) {
    int cpu = snapshot->threads[i].planned_cpu, x = i % across * width, y = i / across;
    Style style = node_style(machine_home(scene->machine, cpu));
    if (thread_width)
      draw(area, draw(area, x, y, ROLE_DIM, "%*d→", thread_width - 2, i), y, style, "%d", cpu);
    else
      draw_right(area, x + width - 1, y, style, "%s",
                 i + 1 == across * area.height && i + 1 < count ? "…" : text("%d", cpu).s);
  }
}

static int height(const Scene *scene, int width, int room) {
  (void)room;
  return (int)MAX(divide_up(scene->snapshot->thread_count, MAX(width / 4, 1)), 2);
}

const Panel order_panel = {"The CPU of each thread", height, draw_order};
