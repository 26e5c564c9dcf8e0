// The boxes under the view. Which there are depends on what is being looked at, and on the room.
#include "tui/panels/panel.h"

enum {
  MOST_PANES = 6,
  LEAST_ROWS = 5,
  FRAME_ROWS = 2,
  FRAME_COLUMNS = 4,
  TWO_TIERS = 16,
  LIST_ROWS = 8
};

typedef struct {
  const Panel *panel;
  int least, most; // columns
  bool is_extra;
} Pane;

// The weightiest first.
typedef struct {
  Pane list[MOST_PANES];
  int count;
} Panes;

static void add_pane(Panes *panes, const Panel *panel, int least, int most) {
  panes->list[panes->count++] = (Pane){panel, least, most, false};
}

static void add_extra(Panes *panes, const Panel *panel, int least, int most) {
  panes->list[panes->count++] = (Pane){panel, least, most, true};
}

// The one that can use any room. Under a model's Memory view, the map has that.
static const Panel *graph_of(const Scene *scene) {
  if (!scene->machine->modelled) return &history_panel;
  return scene_view(scene) == VIEW_MEMORY ? NULL : &memory_panel;
}

static Panes panes_of(const Scene *scene, bool with_graph) {
  const Snapshot *snapshot = scene->snapshot;
  bool modelled = scene->machine->modelled;
  int traffic = traffic_width(scene) + FRAME_COLUMNS;
  Panes panes = {0};
  if (with_graph && !modelled) add_pane(&panes, &history_panel, 28, 200);
  if (scene_has_program(scene)) {
    add_pane(&panes, &trials_panel, 38, 64);
    if (scene->transcript) add_pane(&panes, &last_output_panel, 40, 120);
  } else if (scene->watching) {
    add_pane(&panes,
             scene_is_current(scene) && has_several_jobs(snapshot) ? &jobs_panel : &processes_panel,
             50, 90);
  } else {
    if (modelled && scene->machine->profile) add_pane(&panes, &ceilings_panel, 42, 76);
    if (scene->journal->trial_count) add_pane(&panes, &trials_panel, 38, 64);
    if (!modelled && (snapshot->prediction.profiled || snapshot->prediction.count) &&
        scene_mode(scene) != IN_MONITOR)
      add_pane(&panes, &ceilings_panel, 44, 76);
  }
  if (traffic_width(scene) && scene->machine->node_count <= 16)
    add_extra(&panes, &traffic_panel, traffic, traffic);
  add_extra(&panes, &machine_panel, 44, 56);
  if (with_graph && modelled && graph_of(scene)) add_extra(&panes, graph_of(scene), 60, 200);
  return panes;
}

static void draw_boxed(const Scene *scene, const Panel *panel, Area area) {
  Area inside = draw_box(area, ROLE_RULE);
  Area top = area_part(area, 0, 0, area.width - 1, 1);
  Text subtitle = panel->subtitle ? panel->subtitle(scene) : (Text){""};
  int x = draw(top, 1, 0, ROLE_TITLE, " %s ", panel->title);
  if (*subtitle.s) draw(top, x, 0, ROLE_DIM, "%s ", subtitle.s);
  panel->draw(scene, inside);
}

// Keeps those that fit, and shares out what is left. `least` becomes each one's width.
static Panes fit_panes(const Scene *scene, Panes all, Area area) {
  Panes kept = {0};
  int spare = area.width;
  for (const Pane *pane = all.list; pane < all.list + all.count; pane++) {
    // A part of the table of NUMA nodes is of no use.
    bool is_cut = pane->panel == &traffic_panel &&
                  pane->panel->height(scene, spare - FRAME_COLUMNS, 0) + FRAME_ROWS > area.height;
    // An extra must leave the others more than their least.
    int needed = pane->least + (kept.count > 1 && pane->is_extra ? (area.width - spare) / 4 : 0);
    if (is_cut || (kept.count && needed > spare)) continue;
    kept.list[kept.count++] = *pane;
    spare -= pane->least;
  }
  for (int turn = 0, full = 0; spare > 0 && full < kept.count; turn = (turn + 1) % kept.count) {
    bool grows = kept.list[turn].least < kept.list[turn].most;
    full = grows ? 0 : full + 1;
    kept.list[turn].least += grows;
    spare -= grows;
  }
  kept.list[MAX(kept.count - 1, 0)].least += spare;
  return kept;
}

static int rows_wanted(const Scene *scene, const Panes *panes) {
  int rows = LIST_ROWS - FRAME_ROWS;
  for (const Pane *pane = panes->list; pane < panes->list + panes->count; pane++)
    if (pane->panel->height)
      rows = MAX(rows, pane->panel->height(scene, pane->least - FRAME_COLUMNS, ALL_ROWS));
  return rows + FRAME_ROWS;
}

static void draw_tier(const Scene *scene, Panes panes, Area area) {
  panes = fit_panes(scene, panes, area);
  for (int i = 0, x = 0; i < panes.count; x += panes.list[i++].least)
    draw_boxed(scene, panes.list[i].panel, area_part(area, x, 0, panes.list[i].least, area.height));
}

// Its list comes first, and has the room that a graph would.
static void draw_monitor(const Scene *scene, Area area) {
  if (area.height >= 3 * LIST_ROWS - 2)
    draw_tier(scene, panes_of(scene, true),
              area_take_top(&area, LIST_ROWS + (area.height >= 36 ? 2 : 0)));
  process_list_panel.draw(scene, area);
}

int lower_rows(const Scene *scene, int room) {
  if (scene_hides_answer(scene)) return 0;
  if (scene_mode(scene) == IN_MONITOR) return MAX(LIST_ROWS, room / 2);
  return scene->machine->modelled ? CLAMP(room / 4, LEAST_ROWS, 12) : MAX(room / 4, LEAST_ROWS);
}

void draw_lower(const Scene *scene, Area area) {
  if (area.height <= FRAME_ROWS || scene_hides_answer(scene)) return;
  if (scene_mode(scene) == IN_MONITOR && scene_view(scene) == VIEW_MAP) {
    draw_monitor(scene, area);
    return;
  }
  const Panel *graph = graph_of(scene);
  Panes lists = panes_of(scene, false), fitted = fit_panes(scene, lists, area);
  int rows = MIN(rows_wanted(scene, &fitted), MAX(area.height / 2, area.height - LIST_ROWS));
  if (!graph && !map_is_cramped(scene, area.width, area.height - LIST_ROWS)) {
    map_panel.draw(
        scene, area_take_top(&area, map_panel.height(scene, area.width, area.height - LIST_ROWS)));
    if (area.height <= FRAME_ROWS) return;
  }
  bool is_narrow = area.width < 70 && area.height >= 2 * LEAST_ROWS + 2;
  if (!graph ||
      (area.height < (graph == &history_panel ? TWO_TIERS : rows + LIST_ROWS) && !is_narrow)) {
    draw_tier(scene, panes_of(scene, true), area);
    return;
  }
  draw_tier(scene, lists, area_take_bottom(&area, rows));
  draw_boxed(scene, graph, area);
}
