// A picture of the machine: where the threads run, where the pages lie, and what flows between
// them.
#include "engine/snapshot/flows.h"
#include "tui/panels/keymap.h"
#include "tui/panels/map/cells.h"
#include "tui/panels/map/meters.h"
#include "tui/panels/panel.h"

#include <math.h>
#include <stdlib.h>

enum { FEW_CPUS = 4 };    // which are lost in a window unless they are tiles
enum { NAMES_GPUS = 54 }; // columns of a banner
static const double notable_crossing = 0.02;

typedef struct {
  const Scene *scene;
  MapLayout layout;
  Spot *spots;
  unsigned kinds_shown;
  int cards_shown;
} Map;

static int gpus_on(const Snapshot *snapshot, int node) {
  int count = 0;
  for (int i = 0; node >= 0 && i < snapshot->gpu_count; i++)
    count += snapshot->gpus[i].node == node;
  return count;
}

static const char *memory_note(const Node *node) {
  return node->kind[0] ? node->kind : "memory only";
}

// The names of all cards have one width, so that their meters line up.
static int name_width(const Map *map, int width) {
  const Machine *machine = map->scene->machine;
  int name = text_width(text("NUMA node %d", machine->nodes[machine->node_count - 1].id).s);
  if (map->scene->snapshot->gpu_count) name += width >= NAMES_GPUS ? text_width(" ▣ 2 GPUs") : 2;
  if (map->layout.card_count > machine->group_count[LEVEL_DOMAIN] ||
      (width >= 88 && !map->scene->snapshot->overview))
    name += text_width(width >= 50 ? " · memory only" : " · MCDRAM");
  return name;
}

static void draw_banner(const Map *map, Area row, const Card *card) {
  const Node *node = card->node < 0 ? NULL : &map->scene->machine->nodes[card->node];
  int width = name_width(map, row.width), gpus = gpus_on(map->scene->snapshot, card->node);
  Area name = area_part(row, 0, 0, width, 1);
  int x = node ? draw(name, 0, 0, node_style(card->node), "NUMA node %d", node->id)
               : draw(name, 0, 0, ROLE_DIM, "no memory");
  if (gpus)
    x = draw(name, x, 0, node_style(card->node), " ▣%s",
             row.width < NAMES_GPUS ? ""
             : gpus > 1             ? text(" %d GPUs", gpus).s
                                    : " GPU");
  Text fact = !node                ? (Text){""}
              : !card->cpu_count   ? text("%s", memory_note(node))
              : isnan(node->bytes) ? (Text){""}
                                   : bytes_text(node->bytes);
  if (*fact.s && x + 3 + text_width(fact.s) <= width) draw(name, x, 0, ROLE_DIM, " · %s", fact.s);
  draw_meters(map->scene, area_part(row, width, 0, row.width, 1), card, map->spots, true);
}

static Area meters_part(const MapLayout *layout, Area row) {
  return area_part(row, layout->label_width + layout->cells_width, 0, row.width, 1);
}

static void draw_row(const Map *map, Area row, const Card *card) {
  const MapLayout *layout = &map->layout;
  const Node *node = card->node < 0 ? NULL : &map->scene->machine->nodes[card->node];
  Text id = node ? text("%d", node->id) : text("-");
  int end = layout->label_width - 1 - (layout->label_width > 2);
  if (layout->label_width > 7) draw(row, 0, 0, node_style(card->node), "NUMA");
  end = MAX(end, text_width(id.s));
  draw_right(row, end, 0, node_style(card->node), "%s", id.s);
  if (gpus_on(map->scene->snapshot, card->node))
    draw_glyph(row, end, 0, node_style(card->node), GPU_GLYPH);
  if (node && !card->cpu_count)
    draw(area_part(row, layout->label_width, 0, layout->cells_width, 1), 0, 0, ROLE_DIM, "%s",
         memory_note(node));
  draw_meters(map->scene, meters_part(layout, row), card, map->spots, false);
}

static void draw_card(Map *map, Area area, const Card *card) {
  const MapLayout *layout = &map->layout;
  map->cards_shown += area.height == map_card_height(layout, card);
  if (layout->banners)
    draw_banner(map, area_take_top(&area, 1), card);
  else
    draw_row(map, area, card);
  map->kinds_shown |= draw_cells(map->scene, layout, map->spots, card,
                                 area_part(area, layout->label_width, 0, area.width, area.height));
}

static const char *cells_name(const MapLayout *layout) {
  return layout->level == LEVEL_CORE  ? ", its cores"
         : layout->level == LEVEL_LLC ? ", its caches"
                                      : "";
}

static Text socket_name(const Machine *machine, const Socket *socket) {
  if (machine->is_sketch)
    return text("%s", socket->first_package < 0 ? "without threads" : "the known CPUs");
  return socket->first_package < 0 ? text("in no socket")
         : socket->first_package == socket->last_package
             ? text("socket %d", socket->first_package)
             : text("sockets %d-%d", socket->first_package, socket->last_package);
}

static void draw_socket(Map *map, Area area, const Socket *socket) {
  const MapLayout *layout = &map->layout;
  draw_box(area, ROLE_RULE);
  int margin = 1 + layout->padding;
  Area inside = area_part(area, margin, 0, area.width - 2 * margin, area.height),
       top = area_take_top(&inside, 1), bottom = area_take_bottom(&inside, 1);
  int place = (int)(socket - layout->sockets);
  if (!layout->banners && place < layout->columns)
    draw_meter_headings(map->scene, meters_part(layout, top));
  if (!layout->banners && !place)
    draw(bottom, 0, 0, ROLE_DIM, " ↑ NUMA node%s ", bottom.width >= 26 ? cells_name(layout) : "");
  int x = draw(area, 1, 0, ROLE_TITLE, " %s ", socket_name(map->scene->machine, socket).s);
  const char *processor = map->scene->machine->processor;
  if (layout->banners && *processor && socket->first_package >= 0 &&
      x + text_width(processor) + 3 < area.width)
    draw(area, x, 0, ROLE_DIM, "%s ", processor);
  for (int i = 0; i < socket->card_count; i++) {
    const Card *card = &layout->cards[socket->first_card + i];
    draw_card(map, area_take_top(&inside, map_card_height(layout, card)), card);
    area_take_top(&inside, layout->card_gap);
  }
}

static void draw_centred(Area area, int y, Style style, const char *words) {
  draw(area, (area.width - text_width(words) + 1) / 2, y, style, "%s", words);
}

// The arrow points from the memory to the threads that use it.
static void draw_link(const Scene *scene, Area area) {
  Crossing crossing = socket_crossing(scene->machine, scene->snapshot);
  double gbs = scene->snapshot->delivery.gbs * crossing.share;
  bool busy = crossing.share >= notable_crossing;
  int y = (area.height - 1) / 2;
  Style style = busy ? ROLE_REMOTE : ROLE_DIM;
  draw_run(area, 0, y, area.width, busy ? ROLE_REMOTE : ROLE_RULE, busy ? L'═' : L'─');
  if (isnan(crossing.share)) return;
  if (busy && crossing.from_first > 0.1 * crossing.share)
    draw_glyph(area, area.width - 1, y, style, L'▶');
  if (busy && crossing.from_first < 0.9 * crossing.share) draw_glyph(area, 0, y, style, L'◀');
  draw_centred(area, y - 1, style,
               isnan(gbs)    ? percent_text(crossing.share).s
               : gbs < 0.005 ? "0"
                             : figure_text(gbs).s);
  draw_centred(area, y + 1, style, isnan(gbs) ? "cross" : "GB/s");
}

static void draw_sockets(Map *map, Area area) {
  const MapLayout *layout = &map->layout;
  for (int first = 0; first < layout->socket_count; first += layout->columns) {
    Area row = area_take_top(&area, map_socket_height(layout, first));
    for (int i = 0; i < MIN(layout->columns, layout->socket_count - first); i++)
      draw_socket(map,
                  area_part(row, i * (layout->socket_width + layout->socket_gap), 0,
                            layout->socket_width, row.height),
                  &layout->sockets[first + i]);
    if (!first && map_has_link(layout))
      draw_link(map->scene,
                area_part(row, layout->socket_width, 0, layout->socket_gap, row.height));
  }
}

// Where there is no room for the sockets' boxes.
static void draw_columns(Map *map, Area area) {
  const MapLayout *layout = &map->layout;
  int high = (int)MIN(divide_up(layout->card_count, layout->columns),
                      MAX((area.height - 1) / layout->card_height, 1));
  for (int i = 0; i < MIN(layout->card_count, high * layout->columns); i++) {
    Area column = area_part(area, i / high * (layout->socket_width + layout->socket_gap), 0,
                            layout->socket_width, area.height);
    if (i % high == 0) {
      bool roomy = layout->label_width + layout->cells_width >= 15;
      draw(column, 0, 0, ROLE_DIM, "%s", roomy ? "NUMA node" : "NUMA");
      draw_meter_headings(map->scene, meters_part(layout, column));
    }
    draw_card(map,
              area_part(column, 0, 1 + i % high * layout->card_height, column.width,
                        map_card_height(layout, &layout->cards[i])),
              &layout->cards[i]);
  }
}

static void draw_selection(const Map *map, Area row) {
  const Machine *machine = map->scene->machine;
  const Cpu *cpu = &machine->cpus[map->scene->cpu];
  const Spot *spot = &map->spots[map->scene->cpu];
  Text occupants = spot_occupants(map->scene, spot, map->scene->cpu),
       facts = text(" · core %d", cpu->group[LEVEL_CORE]);
  if (*occupants.s) text_add(&facts, " · %s", occupants.s);
  text_add(&facts, " · %s", spot_meaning(spot->kind));
  if (spot->kind == SPOT_REMOTE && spot->data_node >= 0)
    text_add(&facts, ", on NUMA node %d", machine->nodes[spot->data_node].id);
  int x = draw(row, draw(row, 0, 0, ROLE_TITLE, "CPU %d", cpu->id), 0, ROLE_TEXT, "%s", facts.s);
  draw_key(row, x + 3, 0, "Enter", "more");
}

static int draw_spot_legend(const Map *map, Area row, bool is_brief) {
  int hidden = map->layout.card_count - map->cards_shown, x = 0;
  if (hidden)
    x = draw(row, 0, 0, ROLE_LIMIT, "%d more NUMA node%s: enlarge the window", hidden,
             plural(hidden)) +
        3;
  for (int kind = SPOT_KIND_COUNT - 1; kind >= 0; kind--)
    if (map->kinds_shown >> kind & 1) x = spot_draw_legend(row, x, 0, (SpotKind)kind) + 2;
  if (!is_brief && map->scene->machine->node_count > 1 && area_has_colours(row) &&
      map->kinds_shown & (1U << SPOT_REMOTE | 1U << SPOT_LOCAL))
    x = draw(row, x + 1, 0, ROLE_DIM, "colour: the data's NUMA node") + 2;
  return x;
}

static void draw_legend(const Map *map, Area row) {
  bool is_brief = row.width < 130;
  int end = draw_meter_legend(map->scene, row, is_brief);
  if (end == row.width && map_has_link(&map->layout) &&
      !isnan(socket_crossing(map->scene->machine, map->scene->snapshot).share))
    end = draw_right(row, end, 0, ROLE_DIM, "cross: traffic between sockets");
  row.width = end - 1;
  if (map->scene->cpu >= 0 && map->layout.form != FORM_TILE)
    draw_selection(map, row);
  else
    draw_spot_legend(map, row, is_brief);
}

static void draw_crossing(const Scene *scene, Area row) {
  Crossing crossing = socket_crossing(scene->machine, scene->snapshot);
  double gbs = scene->snapshot->delivery.gbs * crossing.share;
  Style style = crossing.share >= notable_crossing ? ROLE_REMOTE : ROLE_DIM;
  int x = draw(row, 0, 0, style, "◀═▶ %s", percent_text(crossing.share).s);
  draw(row, x, 0, ROLE_TEXT, " of the traffic crosses between sockets%s",
       gbs >= 0.005 ? text(": %s GB/s", figure_text(gbs).s).s : "");
}

// How the map's rows are shared out.
typedef struct {
  MapLayout layout;
  int crossing, gpus, legend;
} Rows;

static MapLayout layout_for(const Scene *scene, int width, int room) {
  return map_layout(scene->machine, (MapSpace){width, room, meters_width(scene), tile_rows(scene),
                                               scene->has_colours});
}

// The GPUs get a row each if they are few, or else one for every two; but none that the CPUs need.
static int gpu_rows(const Scene *scene, int width, int room) {
  if (!scene->snapshot->gpu_count) return 0;
  MapLayout least = layout_for(scene, width, 0);
  map_layout_free(&least);
  int count = scene->snapshot->gpu_count, wanted = count <= 2 ? count : (int)divide_up(count, 2);
  return gpu_list_panel.height(scene, width - 2, MIN(room - least.height - 1, wanted));
}

static Rows share_rows(const Scene *scene, int width, int room) {
  Rows rows = {.gpus = gpu_rows(scene, width, room)};
  rows.layout = layout_for(scene, width, room - rows.gpus);
  rows.crossing = rows.layout.socket_count > 1 && scene->machine->group_count[LEVEL_PACKAGE] > 1 &&
                  !map_has_link(&rows.layout) &&
                  !isnan(socket_crossing(scene->machine, scene->snapshot).share);
  if (rows.crossing) {
    map_layout_free(&rows.layout);
    rows.layout = layout_for(scene, width, room - rows.gpus - 1);
  }
  rows.legend = map_legend_rows(&rows.layout);
  return rows;
}

bool map_is_cramped(const Scene *scene, int width, int room) {
  Rows rows = share_rows(scene, width, room);
  map_layout_free(&rows.layout);
  return !rows.layout.boxed || rows.layout.level > LEVEL_CORE ||
         (scene->machine->cpu_count <= FEW_CPUS && rows.layout.form != FORM_TILE);
}

static int height(const Scene *scene, int width, int room) {
  Rows rows = share_rows(scene, width, room);
  map_layout_free(&rows.layout);
  return rows.layout.height + rows.crossing + rows.gpus + rows.legend;
}

static void draw_map(const Scene *scene, Area area) {
  Rows rows = share_rows(scene, area.width, area.height);
  Map map = {scene, rows.layout, spots_of(scene)};
  int under = rows.crossing + rows.gpus + rows.legend;
  area.height = MIN(area.height, map.layout.height + under);
  Area foot = area_take_bottom(&area, under);
  foot = area_part(foot, 1, 0, foot.width - 2, foot.height);
  if (map.layout.columns) (map.layout.boxed ? draw_sockets : draw_columns)(&map, area);
  draw_legend(&map, rows.legend ? area_take_bottom(&foot, 1)
                                : area_part(area, 2, area.height - 1, area.width - 4, 1));
  gpu_list_panel.draw(scene, area_take_bottom(&foot, rows.gpus));
  if (rows.crossing) draw_crossing(scene, foot);
  free(map.spots);
  map_layout_free(&map.layout);
}

const Panel map_panel = {"Map", height, draw_map};
