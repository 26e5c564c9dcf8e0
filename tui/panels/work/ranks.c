// A row for each rank of a job, with where a step's time goes.
#include "tui/panels/panel.h"

#include <math.h>
#include <string.h>

static const struct {
  const char *name;
  Role role;
  wchar_t glyph;
} parts[PART_COUNT] = {{"compute", ROLE_LOCAL, L'▇'},
                       {"copy", ROLE_PAGES, L'▓'},
                       {"MPI", ROLE_REMOTE, L'▒'},
                       {"other", ROLE_DIM, L'░'}};

static void draw_parts(const RankView *rank, Area area, double longest) {
  double sum = 0;
  for (int part = 0, x = 0; part < PART_COUNT && !isnan(sum + rank->seconds[part]); part++) {
    int end = (int)lround(fmin(fmax((sum += rank->seconds[part]) / longest, 0), 1) * area.width);
    draw_run(area, x, 0, end - x, parts[part].role, parts[part].glyph);
    x = end;
  }
}

static void draw_legend(const Snapshot *snapshot, Area area) {
  double all = 0;
  int x = 0;
  for (StepPart part = 0; part < PART_COUNT; part++) all += ranks_mean_seconds(snapshot, part);
  for (StepPart part = 0; part < PART_COUNT; part++) {
    draw_glyph(area, x, 0, parts[part].role, parts[part].glyph);
    x = draw(area, x + 2, 0, ROLE_DIM, "%s %s", parts[part].name,
             percent_text(ranks_mean_seconds(snapshot, part) / all).s) +
        3;
  }
  draw(area, x, 0, ROLE_DIM, "imbalance %s", percent_text(snapshot->imbalance).s);
}

static int height(const Scene *scene, int width, int room) {
  (void)width, (void)room;
  return scene->snapshot->rank_count + 2;
}

// Its numbers, and the first one's PCI bus.
static Text gpu_text(const RankView *rank) {
  const char *bus = strchr(rank->gpu_bus_id, ':');
  return bus ? text("%s (%.2s)", rank->gpu, bus + 1) : text("%s", *rank->gpu ? rank->gpu : "-");
}

static void draw_ranks(const Scene *scene, Area area) {
  const Snapshot *snapshot = scene->snapshot;
  const Workload *workload = settings_workload(&snapshot->asked);
  int count = snapshot->rank_count, host = 4, cpus = 4, gpu = 3,
      rows = CLAMP(area.height - 2, 0, count);
  for (const RankView *rank = snapshot->ranks; rank < snapshot->ranks + count; rank++) {
    host = CLAMP(text_width(rank->host), host, 16);
    cpus = CLAMP(text_width(rank->cpus), cpus, 16);
    gpu = CLAMP(text_width(gpu_text(rank).s), gpu, 12);
  }
  int cpus_x = 6 + host + 2, gpu_x = cpus_x + cpus + 2, end = gpu_x + gpu + 10,
      first = scroll_list(area, scene->scroll, -1, rows, count);
  draw(area, 0, 0, ROLE_DIM, "rank  %-*s  %-*s  %-*s%10s%9s%9s", host, "host", cpus, "CPUs", gpu,
       "GPU", "data", headline_unit(workload), "step");
  for (int y = 1; y <= rows; y++) {
    const RankView *rank = &snapshot->ranks[first + y - 1];
    Style style = rank->outlier || !rank->verified ? ROLE_SHARED : ROLE_TEXT;
    draw(area, 0, y, style, "%4d%s", first + y - 1, rank->outlier ? "!" : "");
    draw(area_part(area, 6, y, host, 1), 0, 0, style, "%s", rank->host);
    draw(area_part(area, cpus_x, y, cpus, 1), 0, 0, style, "%s", rank->cpus);
    draw(area_part(area, gpu_x, y, gpu, 1), 0, 0, style, "%s", gpu_text(rank).s);
    draw_right(area, end, y, style, "%s", bytes_text(rank->bytes).s);
    draw_right(area, end + 9, y, style, "%s", figure_text(headline_rate(workload, &rank->rates)).s);
    draw_right(area, end + 18, y, style, "%s", seconds_text(rank->rates.step_seconds).s);
    draw_parts(rank, area_part(area, end + 20, y, area.width, 1), snapshot->rates.step_seconds);
  }
  draw_legend(snapshot, area_part(area, 0, rows + 1, area.width, 1));
}

const Panel ranks_panel = {"Ranks", height, draw_ranks};
