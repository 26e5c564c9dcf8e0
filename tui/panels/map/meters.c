#include "tui/panels/map/meters.h"

#include "engine/snapshot/flows.h"
#include "tui/panels/panel.h"

#include <math.h>

enum { MOST_METERS = 6, LEAST_BAR = 4, WIDEST_BAR = 36 };
static const double saturated = 0.85;

typedef struct {
  double share;  // of its bar
  double cached; // a paler part after that
  Style style;
  Text figure;
  Text ceiling; // stands before the unit, if there is room
} Gauge;

typedef struct {
  Gauge (*read)(const Scene *scene, const Card *card, const Spot *spots);
  const char *heading;      // over a column of them
  const char *label, *unit; // or else before and after each; either may be NULL
  int figure_width, ceiling_width;
  bool has_bar;
  bool is_detail; // it gives way to the bars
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

static Gauge read_delivery(const Scene *scene, const Card *card, const Spot *spots) {
  Delivery delivery = scene->snapshot->delivery;
  double gbs = delivery.gbs * traffic_to_node(scene->machine, scene->snapshot, card->node),
         ceiling = card->node < 0 || node_is_special(&scene->machine->nodes[card->node])
                       ? NAN
                       : delivery.node_ceiling;
  (void)spots;
  return (Gauge){.share = gbs / ceiling,
                 .style = gbs >= saturated * ceiling && scene->snapshot->explanation.fault
                              ? ROLE_SHARED
                              : ROLE_LOCAL,
                 .figure = gbs < 0.005 ? text("0") : figure_text(gbs),
                 .ceiling = isnan(ceiling) ? (Text){""} : text("of %s", figure_text(ceiling).s)};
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

static NodeUse use_of(const Scene *scene, const Card *card) {
  return card->node < 0 ? (NodeUse){0, 0, 0, NAN} : scene->snapshot->overview->nodes[card->node];
}

static Gauge read_memory(const Scene *scene, const Card *card, const Spot *spots) {
  NodeUse use = use_of(scene, card);
  double all = use.used_bytes + use.cached_bytes + use.free_bytes;
  (void)spots;
  return (Gauge){use.used_bytes / all, use.cached_bytes / all, node_style(card->node), text(" ")};
}

static Gauge gib_reading(double bytes) {
  double gib = bytes / GIB;
  return (Gauge){.figure = isnan(gib) ? text("?") : text("%.*f", (gib < 99.9) + (gib < 0.99), gib)};
}

static Gauge read_used(const Scene *scene, const Card *card, const Spot *spots) {
  (void)spots;
  return gib_reading(use_of(scene, card).used_bytes);
}

static Gauge read_cached(const Scene *scene, const Card *card, const Spot *spots) {
  (void)spots;
  return gib_reading(use_of(scene, card).cached_bytes);
}

static Gauge read_free(const Scene *scene, const Card *card, const Spot *spots) {
  (void)spots;
  return gib_reading(use_of(scene, card).free_bytes);
}

static Gauge read_clock(const Scene *scene, const Card *card, const Spot *spots) {
  double hertz = use_of(scene, card).hertz;
  (void)spots;
  return isnan(hertz) ? (Gauge){0} : (Gauge){.figure = text("%.1f", hertz / 1e9)};
}

static const Meter pages = {read_pages, "pages", "pages", .figure_width = 4, .has_bar = true};
static const Meter delivery = {read_delivery, "GB/s", "delivers", "GB/s", 4, 7, .has_bar = true};
static const Meter bare_delivery = {read_delivery, "GB/s", "delivers", "GB/s", 4};
static const Meter waiting = {read_waiting, "wait", "waiting", .figure_width = 4};
static const Meter load = {read_load, "load", "load", .figure_width = 4, .has_bar = true};
static const Meter memory = {read_memory, "", .has_bar = true};
static const Meter used = {read_used, "used", NULL, "used", 4, .is_detail = true};
static const Meter cached = {read_cached, "cached", NULL, "cached", 4, .is_detail = true};
static const Meter free_memory = {read_free, "free", NULL, "GiB free", 4};
static const Meter clock_rate = {read_clock, "GHz", NULL, "GHz", 3, .is_detail = true};

static bool has_delivery(const Scene *scene) {
  return !isnan(scene->snapshot->delivery.gbs *
                traffic_to_node(scene->machine, scene->snapshot, 0));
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
    meters[count++] = &used;
    meters[count++] = &cached;
    meters[count++] = &free_memory;
    if (has_clocks(scene)) meters[count++] = &clock_rate;
    return count;
  }
  if (snapshot->array_count || snapshot->phase == PHASE_PLANNED ||
      (scene->printed && !isnan(*snapshot->page_share)))
    meters[count++] = &pages;
  else if (!scene->printed || !isnan(snapshot->cpus->busy))
    meters[count++] = &load;
  if (has_delivery(scene))
    meters[count++] = isnan(snapshot->delivery.node_ceiling) ? &bare_delivery : &delivery;
  else if (scene->watching)
    meters[count++] = &waiting;
  return count;
}

// The widths of a meter's parts, each with the gap before it. 0 leaves one out.
typedef struct {
  int label, bar, figure, ceiling, unit;
} Parts;

static int width_of(Parts parts) {
  return parts.label + parts.bar + parts.figure + parts.ceiling + parts.unit;
}

// All but the bar and the ceiling.
static Parts least_parts(const Meter *meter, bool labelled) {
  int figure = labelled || meter->has_bar ? meter->figure_width : text_width(meter->heading);
  return (Parts){.label = labelled && meter->label ? 2 + text_width(meter->label) : 0,
                 .figure = figure ? 1 + figure : 0,
                 .unit = labelled && meter->unit ? 1 + text_width(meter->unit) : 0};
}

int meters_width(const Scene *scene) {
  const Meter *meters[MOST_METERS];
  int width = 1 + LEAST_BAR;
  for (int i = list_meters(scene, meters); i--;)
    if (!meters[i]->is_detail) width += width_of(least_parts(meters[i], false));
  return width;
}

static int take(int *spare, int wanted) {
  if (*spare < wanted) return 0;
  *spare -= wanted;
  return wanted;
}

// The figures come first, then the bars, and then the details. Of the last two, those on the right
// matter most. Returns the columns that are left.
static int divide(const Meter **meters, int count, int spare, bool labelled, Parts *parts) {
  int bars = 0;
  for (int i = 0; i < count; i++) {
    Parts least = least_parts(meters[i], labelled);
    parts[i] = !meters[i]->is_detail && take(&spare, width_of(least)) ? least : (Parts){0};
  }
  for (int i = count; i--;) {
    if (meters[i]->has_bar && (parts[i].figure || !meters[i]->figure_width))
      parts[i].bar = take(&spare, 1 + LEAST_BAR);
    bars += parts[i].bar > 0;
  }
  for (int i = count; i--;) {
    Parts least = least_parts(meters[i], labelled);
    if (meters[i]->is_detail && take(&spare, width_of(least))) parts[i] = least;
    if (parts[i].unit && meters[i]->ceiling_width &&
        spare > meters[i]->ceiling_width + LEAST_BAR * bars)
      parts[i].ceiling = take(&spare, 1 + meters[i]->ceiling_width);
  }
  for (int i = 0; i < count && bars; i++) {
    if (!parts[i].bar) continue;
    parts[i].bar += take(&spare, MIN(spare / bars, WIDEST_BAR - LEAST_BAR));
    bars--;
  }
  return spare;
}

static void draw_meter(Area row, int x, const Meter *meter, Parts parts, const Gauge *gauge) {
  if (parts.label) draw(row, x + 2, 0, ROLE_DIM, "%s", meter->label);
  x += parts.label;
  int bar = parts.bar - 1;
  draw_bar(row, x + 1, 0, bar, gauge->style, gauge->share);
  if (gauge->cached > 0) {
    int filled = (int)lround(gauge->share * bar),
        taken = (int)lround((gauge->share + gauge->cached) * bar);
    draw_run(row, x + 1 + filled, 0, taken - filled, ROLE_EARLIER, L'□');
  }
  x += parts.bar + parts.figure;
  bool is_zero = gauge->figure.s[0] == '0' && gauge->figure.s[1] != '.';
  if (parts.figure)
    draw_right(row, x, 0,
               is_zero                       ? ROLE_DIM
               : gauge->style == ROLE_SHARED ? ROLE_SHARED
                                             : ROLE_TEXT,
               "%s", gauge->figure.s);
  if (parts.ceiling) draw(row, x + 1, 0, ROLE_DIM, "%s", gauge->ceiling.s);
  if (parts.unit) draw(row, x + parts.ceiling + 1, 0, ROLE_DIM, "%s", meter->unit);
}

void draw_meters(const Scene *scene, Area row, const Card *card, const Spot *spots, bool labelled) {
  const Meter *meters[MOST_METERS];
  Parts parts[MOST_METERS];
  int count = list_meters(scene, meters), x = divide(meters, count, row.width, labelled, parts);
  for (int i = 0; i < count; x += width_of(parts[i++])) {
    Gauge gauge = meters[i]->read(scene, card, spots);
    if (*gauge.figure.s) draw_meter(row, x, meters[i], parts[i], &gauge);
  }
}

void draw_meter_headings(const Scene *scene, Area row) {
  const Meter *meters[MOST_METERS];
  Parts parts[MOST_METERS];
  int count = list_meters(scene, meters), x = divide(meters, count, row.width, false, parts);
  for (int i = 0; i < count; x += width_of(parts[i++]))
    if (parts[i].figure)
      draw_right(row, x + width_of(parts[i]), 0, ROLE_DIM, "%s%s",
                 width_of(parts[i]) > text_width(meters[i]->heading) ? " " : "",
                 meters[i]->heading);
}

int draw_meter_legend(const Scene *scene, Area row, bool is_brief) {
  const Snapshot *snapshot = scene->snapshot;
  if (snapshot->overview) {
    const char *lead = row.width < 100 ? " GiB: " : " memory in GiB: ";
    int x = draw_right(row, row.width, 0, ROLE_DIM, "%s■ used  □ cached  · free ", lead);
    draw_glyph(row, x + text_width(lead), 0, node_style(0), BAR_GLYPH);
    draw_glyph(row, x + text_width(lead) + text_width("■ used  "), 0, ROLE_EARLIER, L'□');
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
