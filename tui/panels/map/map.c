// Where the threads run and where the pages lie.
#include "tui/panels/map/map_layout.h"
#include "tui/panels/map/spots.h"
#include "tui/panels/panel.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
  const Scene *scene;
  MapLayout layout;
  Spot *spots;
  bool kinds_shown[SPOT_KIND_COUNT];
} Map;

static bool has_data(const Map *map) {
  return map->scene->snapshot->array_count || map->scene->snapshot->phase == PHASE_PLANNED;
}

static bool has_gpu(const Map *map, int node) {
  const Snapshot *snapshot = map->scene->snapshot;
  for (int i = 0; node >= 0 && i < snapshot->gpu_count; i++)
    if (snapshot->gpus[i].node == node) return true;
  return false;
}

// Our own threads by their numbers; a job's by its name.
static Text threads_on(const Snapshot *snapshot, const Spot *spot, int cpu_id, bool narrow) {
  if (snapshot->phase == PHASE_WATCHING) {
    const char *name = process_of(snapshot, &snapshot->threads[spot->first_thread])->name;
    return spot->threads > 1 ? text("%d × %s", spot->threads, name) : text("%s", name);
  }
  IdSet threads = {0};
  for (int i = 0; i < snapshot->thread_count; i++)
    if (snapshot->threads[i].cpu == cpu_id) idset_add(&threads, i);
  return text("%s%s",
              narrow              ? "T"
              : spot->threads > 1 ? "threads "
                                  : "thread ",
              idset_text(&threads, 12).s);
}

// Our share of the CPU's time, and then other people's.
static void draw_load(Area area, int y, Style style, const CpuView *load) {
  if (isnan(load->busy)) return;
  int width = area.width - SHARE_WIDTH, ours = (int)lround(width * (load->busy - load->other));
  draw_bar(area, 0, y, width, ROLE_OTHER, load->busy < 0.05 ? 0 : load->busy);
  draw_run(area, 0, y, load->other < 0.05 && ours ? (int)lround(width * load->busy) : ours, style,
           L'▇');
  draw_right(area, area.width, y, ROLE_TEXT, "%s", percent_text(load->busy).s);
}

static void draw_thread_figures(Area area, int y, const Spot *spot, const ThreadView *thread) {
  const struct {
    const char *name;
    double share;
  } figures[] = {{"waits for the CPU", spot->waiting},
                 {"on local pages", thread->local},
                 {"of the team's work", thread->work_share},
                 {"at barriers", thread->barrier_share}};
  for (int i = 0; i < (spot->threads > 1 ? 1 : COUNT_OF(figures)); i++) {
    if (isnan(figures[i].share)) continue;
    draw_right(area, 4, y, ROLE_TEXT, "%s", percent_text(figures[i].share).s);
    draw(area, 5, y++, ROLE_DIM, "%s", figures[i].name);
  }
}

static void draw_tile(const Map *map, Area area, int index, bool selected) {
  const Snapshot *snapshot = map->scene->snapshot;
  const Cpu *cpu = &map->scene->machine->cpus[index];
  const Spot *spot = &map->spots[index];
  Style style = spot_style(spot), frame = spot->kind > SPOT_FREE ? style : ROLE_RULE;
  Area inside = draw_box(area, frame);
  bool narrow = area.width < 16,
       has_sibling = map->scene->machine->group_count[LEVEL_CORE] < map->scene->machine->cpu_count;
  int x = draw(area, 1, 0,
               (spot->kind == SPOT_NOT_OURS ? ROLE_DIM : ROLE_TITLE) | (selected ? INVERTED : 0),
               " CPU %d ", cpu->id);
  if (has_sibling && area.width >= 22)
    draw(area, x, 0, ROLE_DIM, "core %d ", cpu->group[LEVEL_CORE]);
  draw_glyph(inside, 0, 0, style, spot_glyph(spot));
  if (spot->threads) {
    x = draw(inside, 2, 0, style, "%s", threads_on(snapshot, spot, cpu->id, narrow).s);
    if (spot->kind != SPOT_THREAD && x + 2 + text_width(spot_meaning(spot->kind)) <= inside.width)
      draw_right(inside, inside.width, 0, style, "%s", spot_meaning(spot->kind));
  } else {
    draw(inside, 2, 0, spot->kind == SPOT_OTHER_WORK ? style : ROLE_DIM, "%.*s",
         narrow && spot->kind == SPOT_OTHER_WORK ? 5 : 20, spot_meaning(spot->kind));
  }
  if (narrow && !isnan(snapshot->cpus[index].busy))
    draw_bar(inside, 0, 1, inside.width, style, snapshot->cpus[index].busy);
  else
    draw_load(inside, 1, style, &snapshot->cpus[index]);
  if (spot->kind > SPOT_ASLEEP)
    draw_thread_figures(inside, inside.height > 4 ? 3 : 2, spot,
                        &snapshot->threads[spot->first_thread]);
}

static void draw_cell(Map *map, Area area, const MapCell *cell) {
  const MapLayout *layout = &map->layout;
  Spot spot = spots_fold(map->spots + cell->first_cpu, cell->cpu_count);
  bool selected =
      map->scene->cpu >= cell->first_cpu && map->scene->cpu < cell->first_cpu + cell->cpu_count;
  Style cursor = selected ? INVERTED : 0;
  map->kinds_shown[spot.kind] = true;
  bool spaced = layout->form == FORM_TILE && layout->cell_width > 16;
  area = area_part(area, cell->x, cell->y, layout->cell_width - spaced, layout->cell_height);
  if (layout->form == FORM_TILE) {
    draw_tile(map, area, cell->first_cpu, selected);
    return;
  }
  if (layout->form == FORM_LABEL) spot.data_node_id = -1; // its digit would run into the thread's
  draw_glyph(area, 0, 0, spot_style(&spot) | cursor, spot_glyph(&spot));
  if (layout->form == FORM_GLYPH) return;
  if (spot.threads == 1) draw(area, 1, 0, spot_style(&spot), "%d", spot.first_thread);
  if (spot.threads > 1) draw(area, 1, 0, spot_style(&spot), "×%d", spot.threads);
  draw(area, 0, 1, ROLE_RULE | cursor, "%d", map->scene->machine->cpus[cell->first_cpu].id);
}

// A bar and a percentage that end at column `end`: our pages, or with no experiment, the node's
// load.
static void draw_share(const Map *map, Area area, const Card *card, int end, int bar_width) {
  const Snapshot *snapshot = map->scene->snapshot;
  double share = card->node < 0 ? 0 : snapshot->page_share[card->node];
  if (!has_data(map)) {
    share = card->cpu_count ? 0 : NAN;
    for (int i = 0; i < card->cpu_count; i++)
      share += snapshot->cpus[card->first_cpu + i].busy / card->cpu_count;
    if (isnan(share)) return;
  }
  draw_bar(area, end - SHARE_WIDTH - bar_width, 0, bar_width,
           has_data(map) ? ROLE_PAGES : ROLE_OTHER, share);
  draw_right(area, end, 0, share >= 0.005 ? ROLE_TEXT : ROLE_DIM, "%s", percent_text(share).s);
}

static Text memory_note(const Node *node) {
  return text("%s", node->kind[0] ? node->kind : "memory only");
}

static void draw_banner(const Map *map, Area area, const Card *card) {
  const Machine *machine = map->scene->machine;
  const Node *node = card->node < 0 ? NULL : &machine->nodes[card->node];
  int end = map->layout.cells_width - 2, bar = CLAMP(end / 4, 6, 32);
  Area left = area_part(area, 1, 0, end - bar - SHARE_WIDTH - 8, 1);
  int x = node ? draw(left, 0, 0, node_style(card->node), "node %d", node->id)
               : draw(left, 0, 0, ROLE_DIM, "no node");
  if (has_gpu(map, card->node)) {
    draw_glyph(left, x + 1, 0, node_style(card->node), GPU_GLYPH);
    x += 2;
  }
  Text facts = {""};
  if (node && !card->cpu_count) text_add(&facts, " · %s", memory_note(node).s);
  if (card->cpu_count && machine->group_count[LEVEL_PACKAGE] > 1)
    text_add(&facts, " · socket %d", machine->cpus[card->first_cpu].group[LEVEL_PACKAGE]);
  if (node && !isnan(node->bytes) && left.width > 30)
    text_add(&facts, " · %s", bytes_text(node->bytes).s);
  if (x + text_width(facts.s) <= left.width) draw(left, x, 0, ROLE_DIM, "%s", facts.s);
  if (has_data(map) || !isnan(map->scene->snapshot->cpus[card->first_cpu].busy))
    draw_right(area, end - bar - SHARE_WIDTH - 1, 0, ROLE_DIM, "%s",
               has_data(map) ? "pages" : "load");
  draw_share(map, area, card, end, bar);
}

static int share_end(const MapLayout *layout) {
  return layout->socket_width + layout->node_width + layout->cells_width + layout->bar_width +
         SHARE_WIDTH;
}

static void draw_row_labels(const Map *map, Area area, const Card *card, bool opens_column) {
  const Machine *machine = map->scene->machine;
  const MapLayout *layout = &map->layout;
  int package = machine->cpus[card->first_cpu].group[LEVEL_PACKAGE],
      x = layout->socket_width + layout->node_width;
  if (layout->socket_width && card->cpu_count &&
      (opens_column || machine->cpus[card->first_cpu - 1].group[LEVEL_PACKAGE] != package))
    draw_right(area, layout->socket_width - 1, 0, ROLE_DIM, "%d", package);
  if (layout->socket_width && !card->cpu_count && !idset_count(&machine->nodes[card->node].cpus))
    draw_right(area, layout->socket_width - 1, 0, ROLE_DIM, "-");
  draw_right(area, x - 1 - (layout->node_width > 4), 0, node_style(card->node), "%s",
             card->node < 0 ? "-" : text("%d", machine->nodes[card->node].id).s);
  if (has_gpu(map, card->node))
    draw_glyph(area, x - 1 - (layout->node_width > 4), 0, node_style(card->node), GPU_GLYPH);
  if (!card->cpu_count)
    draw(area_part(area, x, 0, layout->cells_width, 1), 0, 0, ROLE_DIM, "%s",
         memory_note(&machine->nodes[card->node]).s);
  draw_share(map, area, card, share_end(layout), MAX(layout->bar_width - 2, 0));
  Spot all = spots_fold(map->spots + card->first_cpu, card->cpu_count);
  if (layout->waiting_width && !isnan(all.waiting))
    draw_right(area, share_end(layout) + layout->waiting_width, 0,
               all.waiting >= NOTABLE_LOAD ? ROLE_SHARED : ROLE_DIM, "%s",
               percent_text(all.waiting).s);
}

static void draw_headings(const Map *map, Area area) {
  static const char *const cells[] = {
      [LEVEL_CPU] = "CPUs", [LEVEL_CORE] = "cores", [LEVEL_LLC] = "caches", [LEVEL_DOMAIN] = ""};
  const MapLayout *layout = &map->layout;
  const char *share = has_data(map) ? "pages" : "load";
  int x = layout->socket_width + layout->node_width;
  if (layout->socket_width) draw(area, 0, 0, ROLE_DIM, "socket");
  draw(area, layout->socket_width, 0, ROLE_DIM, "node");
  x = MAX(x, 5);
  const char *name = layout->form == FORM_LABEL && layout->cells_width > 24
                         ? "thread, over CPU number"
                         : cells[layout->level];
  if (x + text_width(name) + (layout->bar_width >= 7 ? layout->bar_width + 4 : 6) <=
      share_end(layout))
    draw(area, x, 0, ROLE_DIM, "%s", name);
  if (layout->bar_width >= 7)
    draw(area, share_end(layout) - SHARE_WIDTH - layout->bar_width + 2, 0, ROLE_DIM, "%s", share);
  else if (share_end(layout) >= 10)
    draw_right(area, share_end(layout), 0, ROLE_DIM, "%s", share);
  if (layout->waiting_width && map->scene->snapshot->thread_count)
    draw_right(area, share_end(layout) + layout->waiting_width, 0, ROLE_DIM, "waiting");
}

static void draw_legend(const Map *map, Area area, int hidden_cards) {
  int x = hidden_cards > 0 ? draw(area, 0, 0, ROLE_LIMIT, "%d more node%s: enlarge the window",
                                  hidden_cards, plural(hidden_cards)) +
                                 3
                           : 0;
  for (int kind = SPOT_KIND_COUNT - 1; kind >= 0; kind--)
    if (map->kinds_shown[kind])
      x = spot_draw_legend(area, x, 0, (SpotKind)kind,
                           map->layout.form == FORM_GLYPH ? map->scene->machine : NULL) +
          3;
}

// The GPUs get a third of the room, or a row for every two, but none that the CPUs need.
static int gpu_rows(const Scene *scene, int width, int room) {
  MapLayout least = map_layout(scene->machine, width, 0);
  map_layout_free(&least);
  int in_pairs = (int)divide_up(scene->snapshot->gpu_count, 2);
  return gpu_list_panel.height(scene, width, MIN(room - least.height, MAX(room / 3, in_pairs)));
}

static void draw_map(const Scene *scene, Area area) {
  Area gpus = area_take_bottom(
      &area, scene->snapshot->gpu_count ? gpu_rows(scene, area.width, area.height) : 0);
  gpu_list_panel.draw(scene, gpus);
  Map map = {scene, map_layout(scene->machine, area.width, area.height),
             spots_of(scene->machine, scene->snapshot)};
  const MapLayout *layout = &map.layout;
  bool tiles = layout->form == FORM_TILE;
  area.height = MIN(area.height, layout->height);
  Area headings = area_take_top(&area, !tiles), legend = area_take_bottom(&area, !tiles);
  int high = layout->height ? (int)MIN(divide_up(layout->card_count, layout->columns),
                                       MAX(area.height / layout->card_height, 1))
                            : 0;
  for (int i = 0; i < MIN(layout->card_count, high * layout->columns); i++) {
    const Card *card = &layout->cards[i];
    int x = i / high * (layout->card_width + CARD_GAP);
    Area place = area_part(area, x, i % high * (layout->card_height + layout->card_gap),
                           layout->card_width, layout->card_height);
    if (i % high == 0) draw_headings(&map, area_part(headings, x, 0, layout->card_width, 1));
    if (tiles)
      draw_banner(&map, area_take_top(&place, 1), card);
    else
      draw_row_labels(&map, place, card, i % high == 0);
    place = area_part(place, layout->socket_width + layout->node_width, 0, layout->cells_width,
                      place.height);
    for (MapCell cell = {0}; map_next_cell(layout, card, &cell);) draw_cell(&map, place, &cell);
  }
  draw_legend(&map, legend, layout->card_count - high * layout->columns);
  free(map.spots);
  map_layout_free(&map.layout);
}

static int height(const Scene *scene, int width, int room) {
  int gpus = scene->snapshot->gpu_count ? gpu_rows(scene, width, room) : 0;
  MapLayout layout = map_layout(scene->machine, width, room - gpus);
  map_layout_free(&layout);
  return layout.height + gpus;
}

const Panel map_panel = {"Map", height, draw_map};
