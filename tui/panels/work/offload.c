// A step on a GPU: what crosses the link, where the time goes, and what the workload adds.
#include "tui/panels/work/views.h"

#include <math.h>

enum { FIGURES_WIDTH = 43, WIDEST = 110 };

static int height(const Scene *scene, int width, int room) {
  const Panel *own = workload_gpu_panel(scene->snapshot);
  return 6 + (own ? own->height(scene, width, room) : 0);
}

int draw_step_part(Area row, const char *name, Role role, double share, double step_seconds) {
  int bar = MAX(row.width - STEP_BAR_AT - FIGURES_WIDTH, 4), x = STEP_BAR_AT + bar;
  draw(row, 0, 0, ROLE_DIM, "%s", name);
  draw_bar(row, STEP_BAR_AT, 0, bar, role, share);
  draw_right(row, x + 5, 0, ROLE_TEXT, "%s", percent_text(share).s);
  if (!isnan(step_seconds))
    draw_right(row, x + 14, 0, ROLE_TEXT, "%s", seconds_text(share * step_seconds).s);
  return x + 16;
}

static void draw_copy(const Snapshot *snapshot, Area row, Activity activity, double bytes,
                      double gbs) {
  double share = snapshot->time_split[activity], step = snapshot->rates.step_seconds;
  if (isnan(gbs)) gbs = bytes / (share * step) / 1e9; // in version 0.1, nothing overlapped
  int x = draw_step_part(row, activity_names[activity],
                         activity == ACTIVITY_SEND ? ROLE_PAGES : ROLE_OTHER, share, step);
  if (bytes == 0)
    draw(row, x, 0, ROLE_DIM, "nothing");
  else
    draw(row, x, 0, ROLE_DIM, "%s at %s GB/s", bytes_text(bytes).s, figure_text(gbs).s);
}

static bool copies_overlap(const Snapshot *snapshot) {
  const OffloadFacts *offload = &snapshot->offload;
  double under_way =
      offload->sent_bytes / offload->send_gbs + offload->fetched_bytes / offload->fetch_gbs;
  return under_way / offload->cards / 1e9 >
         1.1 * copy_share(snapshot) * snapshot->rates.step_seconds;
}

static void draw_title(const Snapshot *snapshot, Area row) {
  const Settings *used = &snapshot->resolved;
  int x = draw(row, 0, 0, ROLE_TITLE, "%s", snapshot->offload.device.name);
  x = draw(row, x, 0, ROLE_TEXT, " holds %s", bytes_text(snapshot->offload.bytes).s);
  if (settings_is(used, KNOB_GPU, "copy"))
    draw(row, x, 0, ROLE_DIM, " · from %s memory", settings_get(used, KNOB_HOST_MEMORY));
}

static void draw_offload(const Scene *scene, Area area) {
  const Snapshot *snapshot = scene->snapshot;
  const OffloadFacts *offload = &snapshot->offload;
  if (!*offload->device.name) {
    draw(area, 0, 0, ROLE_DIM, "This view shows the parts of a step once that runs on the GPU.");
    return;
  }
  const Workload *workload = settings_workload(&snapshot->resolved);
  double rate = headline_rate(workload, &snapshot->rates), step = snapshot->rates.step_seconds,
         kernel = snapshot->time_split[ACTIVITY_COMPUTE];
  area.width = MIN(area.width, WIDEST);
  draw_title(snapshot, area_take_top(&area, 1));
  draw_copy(snapshot, area_take_top(&area, 1), ACTIVITY_SEND, offload->sent_bytes,
            offload->send_gbs);
  Area row = area_take_top(&area, 1);
  draw(row, draw_step_part(row, "kernel", ROLE_LOCAL, kernel, step), 0, ROLE_DIM, "%s %s alone",
       figure_text(rate / kernel).s, headline_unit(workload));
  draw_copy(snapshot, area_take_top(&area, 1), ACTIVITY_FETCH, offload->fetched_bytes,
            offload->fetch_gbs);
  row = area_take_top(&area, 1);
  draw(row, draw_step_part(row, "total", ROLE_FIGURE, isnan(step) ? NAN : 1, step), 0, ROLE_DIM,
       "%s %s", figure_text(rate).s, headline_unit(workload));
  row = area_take_top(&area, 1);
  if (copies_overlap(snapshot))
    draw(row, 0, 0, ROLE_DIM,
         "Copies overlap with other work. The bars show only the time that they add.");
  if (workload_gpu_panel(snapshot)) workload_gpu_panel(snapshot)->draw(scene, area);
}

const Panel offload_panel = {"GPU", height, draw_offload};
