#include "tui/panels/map/meters.h"

#include "tui/panels/panel.h"

#include <math.h>

enum { MOST_METERS = 3, LEAST_BAR = 4, WIDEST_BAR = 36 };
static const double saturated = 0.85;

typedef struct {
  double share;  // of its bar
  double cached; // a paler part after that
  Style style;
  Text figure, unit;
} Gauge;

typedef struct {
  const char *label, *heading; // beside it, or over a column of them
  int figure_width, unit_width;
  bool has_bar;
  Gauge (*read)(const Scene *scene, const Card *card, const Spot *spots);
} Meter;

static Gauge share_reading(double share, Style style) {
  return (Gauge){.share = share, .style = style, .figure = percent_text(share)};
}

static Gauge read_pages(const Scene *scene, const Card *card, const Spot *spots) {
  const ProcessRow *chosen = scene_chosen_process(scene);
  const double *shares = chosen ? chosen->page_share : scene->snapshot->page_share;
  (void)spots;
  return share_reading(card->node < 0 ? 0
                       : shares       ? shares[card->node]
                                      : NAN,
                       node_style(card->node));
}

static double traffic_to(const Scene *scene, int node) {
  int nodes = scene->machine->node_count;
  double share = 0;
  for (int home = 0; node >= 0 && home < nodes; home++)
    share += scene->snapshot->traffic[home * nodes + node];
  return share;
}

static Gauge read_delivery(const Scene *scene, const Card *card, const Spot *spots) {
  Delivery delivery = scene->snapshot->delivery;
  double gbs = delivery.gbs * traffic_to(scene, card->node),
         ceiling = card->node < 0 || node_is_special(&scene->machine->nodes[card->node])
                       ? NAN
                       : delivery.node_ceiling;
  (void)spots;
  return (Gauge){
      .share = gbs / ceiling,
      .style = gbs >= saturated * ceiling && scene->snapshot->explanation.fault ? ROLE_SHARED
                                                                                : ROLE_LOCAL,
      .figure = gbs < 0.005 ? text("0") : figure_text(gbs),
      .unit = isnan(ceiling) ? text("GB/s") : text("of %s GB/s", figure_text(ceiling).s)};
}

static Gauge read_waiting(const Scene *scene, const Card *card, const Spot *spots) {
  double waiting = spots_fold(spots + card->first_cpu, card->cpu_count).waiting;
  (void)scene;
  return isnan(waiting) ? (Gauge){0}
                        : share_reading(waiting, waiting >= NOTABLE_LOAD ? ROLE_SHARED : ROLE_DIM);
}

static Gauge read_load(const Scene *scene, const Card *card, const Spot *spots) {
  double busy = 0;
  (void)spots;
  for (int i = 0; i < card->cpu_count; i++) busy += scene->snapshot->cpus[card->first_cpu + i].busy;
  return card->cpu_count ? share_reading(busy / card->cpu_count, ROLE_OTHER) : (Gauge){0};
}

static Gauge read_memory(const Scene *scene, const Card *card, const Spot *spots) {
  (void)spots;
  if (card->node < 0) return (Gauge){0};
  NodeUse use = scene->snapshot->overview->nodes[card->node];
  double all = use.used_bytes + use.cached_bytes + use.free_bytes;
  return (Gauge){use.used_bytes / all, use.cached_bytes / all, node_style(card->node),
                 percent_text(use.used_bytes / all),
                 text("%5.1f used %5.1f cached %5.1f GiB free", use.used_bytes / GIB,
                      use.cached_bytes / GIB, use.free_bytes / GIB)};
}

static Gauge read_clock(const Scene *scene, const Card *card, const Spot *spots) {
  double hertz = card->node < 0 ? NAN : scene->snapshot->overview->nodes[card->node].hertz;
  (void)spots;
  return isnan(hertz) ? (Gauge){0}
                      : (Gauge){.style = ROLE_TEXT,
                                .figure = text("%.1f", hertz / 1e9),
                                .unit = text("GHz")};
}

static const Meter pages = {"pages", "pages", 4, 0, true, read_pages},
                   delivery = {"delivers", "GB/s", 4, 12, true, read_delivery},
                   bare_delivery = {"delivers", "GB/s", 4, 4, false, read_delivery},
                   waiting = {"waiting", "wait", 4, 0, false, read_waiting},
                   load = {"load", "load", 4, 0, true, read_load},
                   memory = {"memory", "memory", 4, 38, true, read_memory},
                   clock_rate = {"clock", "GHz", 3, 3, false, read_clock};

static bool has_delivery(const Scene *scene) {
  return !isnan(scene->snapshot->delivery.gbs + scene->snapshot->local);
}

static bool has_clocks(const Scene *scene) {
  for (int node = 0; node < scene->machine->node_count; node++)
    if (!isnan(scene->snapshot->overview->nodes[node].hertz)) return true;
  return false;
}

// From left to right. Returns how many there are.
static int list_meters(const Scene *scene, const Meter **meters) {
  const Snapshot *snapshot = scene->snapshot;
  int count = 0;
  if (snapshot->overview) {
    if (scene_chosen_process(scene) && scene->machine->node_count > 1) meters[count++] = &pages;
    meters[count++] = &memory;
    if (has_clocks(scene)) meters[count++] = &clock_rate;
    return count;
  }
  meters[count++] = snapshot->array_count || snapshot->phase == PHASE_PLANNED ? &pages : &load;
  if (has_delivery(scene))
    meters[count++] = isnan(snapshot->delivery.node_ceiling) ? &bare_delivery : &delivery;
  else if (scene->watching)
    meters[count++] = &waiting;
  return count;
}

int meters_width(const Scene *scene) {
  const Meter *meters[MOST_METERS];
  int width = 1 + LEAST_BAR;
  for (int i = list_meters(scene, meters); i--;) width += 1 + meters[i]->figure_width;
  return width;
}

// The widths of a meter's parts, each with the gap before it. 0 leaves one out.
typedef struct {
  int label, bar, figure, unit;
} Parts;

static int take(int *spare, int wanted) {
  if (*spare < wanted) return 0;
  *spare -= wanted;
  return wanted;
}

// The figures come first, and then what explains them. The last bar is the one that matters most.
static int divide(const Meter **meters, int count, int spare, bool labelled, Parts *parts) {
  int bars = 0;
  for (int i = 0; i < count; i++) {
    int label = labelled ? text_width(meters[i]->label) + 2 : 0;
    parts[i] = (Parts){.figure = take(&spare, label + 1 + meters[i]->figure_width)};
    if (!parts[i].figure) continue;
    parts[i].figure -= parts[i].label = label;
    if (labelled && meters[i]->unit_width && meters[i] != &memory)
      parts[i].unit = take(&spare, 1 + MIN(meters[i]->unit_width, 4));
  }
  for (int i = count; i--;)
    if (parts[i].figure && meters[i]->has_bar)
      bars += !!(parts[i].bar = take(&spare, 1 + LEAST_BAR));
  for (int i = 0; i < count; i++) {
    int more = 1 + meters[i]->unit_width - parts[i].unit;
    if (parts[i].figure && meters[i]->unit_width && spare >= more + LEAST_BAR * bars)
      parts[i].unit += take(&spare, more);
  }
  for (int i = 0; i<count; bars -= parts[i++].bar> 0)
    if (parts[i].bar) parts[i].bar += take(&spare, MIN(spare / bars, WIDEST_BAR - LEAST_BAR));
  return spare;
}

static void draw_meter(Area row, int x, const Meter *meter, Parts parts, const Gauge *level) {
  if (!*level->figure.s) return;
  if (parts.label) draw(row, x + 2, 0, ROLE_DIM, "%s", meter->label);
  x += parts.label;
  int bar = parts.bar - 1;
  draw_bar(row, x + 1, 0, bar, level->style, level->share);
  if (level->cached > 0) {
    int used = (int)lround(level->share * bar),
        taken = (int)lround((level->share + level->cached) * bar);
    draw_run(row, x + 1 + used, 0, taken - used, ROLE_EARLIER, L'□');
  }
  x += parts.bar + parts.figure;
  bool is_zero = level->figure.s[0] == '0' && level->figure.s[1] != '.';
  draw_right(row, x, 0,
             is_zero                       ? ROLE_DIM
             : level->style == ROLE_SHARED ? ROLE_SHARED
                                           : ROLE_TEXT,
             "%s", level->figure.s);
  if (parts.unit)
    draw(row, x + 1, 0, ROLE_DIM, "%s",
         parts.unit > meter->unit_width ? level->unit.s : meter->heading);
}

static int width_of(Parts parts) { return parts.label + parts.bar + parts.figure + parts.unit; }

void draw_meters(const Scene *scene, Area row, const Card *card, const Spot *spots, bool labelled) {
  const Meter *meters[MOST_METERS];
  Parts parts[MOST_METERS];
  int count = list_meters(scene, meters), x = divide(meters, count, row.width, labelled, parts);
  for (int i = 0; i < count; x += width_of(parts[i++])) {
    Gauge level = meters[i]->read(scene, card, spots);
    if (parts[i].figure) draw_meter(row, x, meters[i], parts[i], &level);
  }
}

void draw_meter_headings(const Scene *scene, Area row) {
  const Meter *meters[MOST_METERS];
  Parts parts[MOST_METERS];
  int count = list_meters(scene, meters), x = divide(meters, count, row.width, false, parts);
  for (int i = 0; i < count; x += width_of(parts[i++])) {
    const char *gap = parts[i].bar ? " " : "";
    if (parts[i].figure)
      draw_right(area_part(row, 0, 0, row.width + 1, 1), x + parts[i].bar + parts[i].figure, 0,
                 ROLE_DIM, "%s%s", gap, meters[i]->heading);
  }
}

int draw_meter_legend(const Scene *scene, Area row, bool is_brief) {
  const Snapshot *snapshot = scene->snapshot;
  if (snapshot->overview) {
    int x = draw_right(row, row.width, 0, ROLE_DIM, " ■ used  □ cached  · free ");
    draw_glyph(row, x + 1, 0, node_style(0), BAR_GLYPH);
    draw_glyph(row, x + text_width(" ■ used  "), 0, ROLE_EARLIER, L'□');
    return x;
  }
  if (!has_delivery(scene)) return row.width;
  const char *source = snapshot->source == SOURCE_MODELLED ? "modelled"
                       : scene->machine->node_count > 1    ? "estimated from sampled pages"
                                                           : "estimated from the rate";
  if (isnan(snapshot->delivery.node_ceiling) || is_brief)
    return draw_right(row, row.width, 0, ROLE_DIM, " GB/s: %s ", source);
  return draw_right(row, row.width, 0, ROLE_DIM, " GB/s: %s; a full bar is the memory's ceiling ",
                    source);
}

static int package_of(const Machine *machine, int node) {
  const Cpu *cpu = machine_cpu(machine, idset_next(&machine->nodes[node].cpus, -1));
  return cpu ? cpu->group[LEVEL_PACKAGE] : -1;
}

Crossing socket_crossing(const Scene *scene) {
  const Machine *machine = scene->machine;
  int nodes = machine->node_count, packages[MOST_NODES];
  if (isnan(scene->snapshot->local)) return (Crossing){NAN, NAN};
  Crossing crossing = {0};
  for (int node = 0; node < nodes; node++) packages[node] = package_of(machine, node);
  for (int home = 0; home < nodes; home++) {
    for (int node = 0; node < nodes; node++) {
      if (packages[node] < 0 || packages[node] == packages[home]) continue;
      crossing.share += scene->snapshot->traffic[home * nodes + node];
      if (!packages[node]) crossing.from_first += scene->snapshot->traffic[home * nodes + node];
    }
  }
  return crossing;
}
