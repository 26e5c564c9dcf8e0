#include "tui/panels/map/cells.h"

#include "tui/panels/keymap.h"
#include "tui/panels/panel.h"

#include <math.h>

enum { SHARE_WIDTH = 5 };

Text spot_occupants(const Scene *scene, const Spot *spot, int cpu) {
  const Snapshot *snapshot = scene->snapshot;
  const ProcessRow *top = spot->kind == SPOT_CHOSEN ? scene_chosen_process(scene)
                                                    : overview_top(snapshot->overview, cpu);
  if (!spot->threads) return top ? text("%s (%s)", top->name, top->user) : (Text){""};
  if (snapshot->phase == PHASE_WATCHING) {
    const char *name = process_of(snapshot, &snapshot->threads[spot->first_thread])->name;
    return spot->threads > 1 ? text("%d × %s", spot->threads, name) : text("%s", name);
  }
  IdSet threads = {0};
  for (int i = 0; i < snapshot->thread_count; i++)
    if (snapshot->threads[i].cpu == scene->machine->cpus[cpu].id) idset_add(&threads, i);
  return text("thread%s %s", plural(spot->threads), idset_text(&threads, 12).s);
}

// Our share of the CPU's time, and then other people's.
static void draw_load(Area area, int y, Style style, const CpuView *load) {
  if (isnan(load->busy)) return;
  int width = area.width - SHARE_WIDTH, ours = (int)lround(width * (load->busy - load->other));
  draw_bar(area, 0, y, width, ROLE_OTHER, load->busy < 0.05 ? 0 : load->busy);
  draw_run(area, 0, y, load->other < 0.05 && ours ? (int)lround(width * load->busy) : ours, style,
           BAR_GLYPH);
  draw_right(area, area.width, y, ROLE_TEXT, "%s", percent_text(load->busy).s);
}

static void draw_thread_figures(Area area, int y, const Spot *spot, const ThreadView *thread) {
  const struct {
    const char *name;
    double share;
  } figures[] = {{area.width < 24 ? "waiting" : "waiting for the CPU", spot->waiting},
                 {"on local pages", thread->local},
                 {"of all the work", thread->work_share},
                 {"at barriers", thread->barrier_share}};
  for (int i = 0; i < (spot->threads > 1 ? 1 : COUNT_OF(figures)); i++) {
    if (isnan(figures[i].share)) continue;
    draw_right(area, 4, y, ROLE_TEXT, "%s", percent_text(figures[i].share).s);
    draw(area, 5, y++, ROLE_DIM, "%s", figures[i].name);
  }
}

int tile_rows(const Scene *scene) {
  return scene_mode(scene) == IN_MONITOR ? 4 : scene->watching ? 6 : 9;
}

static void draw_tile(const Scene *scene, Area area, const Spot *spot, int index) {
  const Machine *machine = scene->machine;
  const Cpu *cpu = &machine->cpus[index];
  const CpuView *load = &scene->snapshot->cpus[index];
  Style style = spot_style(machine, spot);
  Area inside = draw_box(area, spot->kind > SPOT_FREE ? style : ROLE_RULE);
  int x = draw(area, 1, 0,
               (spot->kind == SPOT_NOT_OURS ? ROLE_DIM : ROLE_TITLE) |
                   (scene->cpu == index ? INVERTED : 0),
               " CPU %d ", cpu->id);
  if (machine->group_count[LEVEL_CORE] < machine->cpu_count && area.width >= 22)
    draw(area, x, 0, ROLE_DIM, "core %d ", cpu->group[LEVEL_CORE]);
  draw_glyph(inside, 0, 0, style, spot_glyph(spot->kind));
  Text occupants = spot_occupants(scene, spot, index);
  const char *meaning =
      spot->kind == SPOT_FREE && load->busy >= NOTABLE_LOAD ? "in use" : spot_meaning(spot->kind);
  x = draw(inside, 2, 0, style, "%s", *occupants.s ? occupants.s : meaning);
  if (spot->kind > SPOT_THREAD && x + 2 + text_width(meaning) <= inside.width)
    draw_right(inside, inside.width, 0, style, "%s", meaning);
  draw_load(inside, 1, style, load);
  if (spot->threads && spot->kind > SPOT_ASLEEP)
    draw_thread_figures(inside, inside.height > 4 ? 3 : 2, spot,
                        &scene->snapshot->threads[spot->first_thread]);
}

// Of a cell's width. The rest is a gap; but a low chip may fill that with halves of blocks.
static int body_width(const MapLayout *layout) {
  bool is_centred = layout->form != FORM_CHIP || (layout->cell_width - layout->parts) % 2;
  return is_centred ? layout->cell_width - 1 : layout->cell_width - 2 * (layout->cell_height > 1);
}

// A block of colour. Returns the room for the glyphs in its middle.
static Area draw_chip(const MapLayout *layout, Area area, Style style, int glyphs) {
  static const wchar_t *const rows[] = {L"█", L"█▀", L"▄█▀", L"███ "};
  int width = body_width(layout);
  for (int y = 0; y < area.height; y++)
    draw_run(area, 0, y, width, style, rows[layout->cell_height - 1][y]);
  if (width == layout->cell_width) {
    draw_glyph(area, 0, 0, style, L'▐');
    draw_glyph(area, width - 1, 0, style, L'▌');
  }
  return area_part(area, (width - glyphs) / 2, (layout->cell_height - 1) / 2, glyphs, 1);
}

static bool holds_cursor(const Scene *scene, int cpu, int count) {
  return scene->cpu >= cpu && scene->cpu < cpu + count;
}

// A core whose data is remote stays dark, and only its glyph has a colour.
static Style chip_style(const Scene *scene, const Spot *spots, int cpu, int count) {
  Spot spot = spots_fold(spots + cpu, count);
  Style style = spot_style(scene->machine, &spot);
  return holds_cursor(scene, cpu, count)                 ? ROLE_TITLE
         : style == ROLE_DIM || spot.kind == SPOT_REMOTE ? ROLE_RULE
                                                         : style;
}

static unsigned draw_cell(const Scene *scene, const MapLayout *layout, const Spot *spots, Area area,
                          int cpu, int count) {
  int parts = layout->parts > 1 ? count : 1, each = count / parts;
  Area glyphs = area;
  Style chip = chip_style(scene, spots, cpu, count);
  if (layout->form == FORM_TILE)
    draw_tile(scene, area_part(area, 0, 0, area.width - 1, area.height), &spots[cpu], cpu);
  if (layout->form == FORM_CHIP) glyphs = draw_chip(layout, area, chip, parts);
  mark_button(area, (Button){CHOOSE_CPU, cpu});
  unsigned kinds = 0;
  for (int i = 0; layout->form != FORM_TILE && i < parts; i++, cpu += each) {
    Spot spot = spots_fold(spots + cpu, each);
    Style style = spot_style(scene->machine, &spot);
    if (layout->form == FORM_CHIP)
      style = chip == ROLE_RULE && spot.kind == SPOT_REMOTE ? style | ON(chip) : chip | INVERTED;
    else if (holds_cursor(scene, cpu, each))
      style |= INVERTED;
    draw_glyph(glyphs, i, 0, style, spot_glyph(spot.kind));
    mark_button(area_part(glyphs, i, 0, 1, 1), (Button){CHOOSE_CPU, cpu});
    kinds |= 1U << spot.kind;
  }
  return kinds;
}

static void draw_bracket(Area row, const Cpu *cpu, bool is_shared) {
  const char *level = cpu->llc_bytes > cpu->l2_bytes ? "L3" : "L2";
  Text name =
      text(" %s%s %s ", is_shared ? "part of " : "", level, bytes_text((double)cpu->llc_bytes).s);
  if (text_width(name.s) + 2 > row.width) name = text(" %s ", level);
  draw_run(row, 0, 0, row.width, ROLE_RULE, L'─');
  draw_glyph(row, 0, 0, ROLE_RULE, L'╰');
  draw_glyph(row, row.width - 1, 0, ROLE_RULE, L'╯');
  if (text_width(name.s) + 2 <= row.width)
    draw(row, (row.width - text_width(name.s)) / 2, 0, ROLE_DIM, "%s", name.s);
}

static unsigned draw_bunch(const Scene *scene, const MapLayout *layout, const Spot *spots,
                           const Card *bunch, Area area) {
  const Machine *machine = scene->machine;
  int end = bunch->first_cpu + bunch->cpu_count, cells = 0;
  unsigned kinds = 0;
  for (int cpu = bunch->first_cpu, count; cpu < end; cpu += count, cells++) {
    count = card_group_length(machine, bunch, cpu, layout->level);
    kinds |= draw_cell(scene, layout, spots,
                       area_part(area, cells % layout->cells_across * layout->cell_width,
                                 cells / layout->cells_across * layout->cell_height,
                                 layout->cell_width, layout->cell_height),
                       cpu, count);
  }
  const Cpu *first = &machine->cpus[bunch->first_cpu];
  int cache = first->group[LEVEL_LLC];
  if (layout->brackets)
    draw_bracket(
        area_part(area, 0, (int)divide_up(cells, layout->cells_across) * layout->cell_height,
                  (MIN(cells, layout->cells_across) - 1) * layout->cell_width + body_width(layout),
                  1),
        first,
        (bunch->first_cpu && first[-1].group[LEVEL_LLC] == cache) ||
            (end < machine->cpu_count && machine->cpus[end].group[LEVEL_LLC] == cache));
  return kinds;
}

unsigned draw_cells(const Scene *scene, const MapLayout *layout, const Spot *spots,
                    const Card *card, Area area) {
  unsigned kinds = 0;
  Card bunch = {.first_cpu = card->first_cpu};
  for (int i = 0; (bunch.first_cpu += bunch.cpu_count) < card->first_cpu + card->cpu_count; i++) {
    bunch.cpu_count = card_group_length(scene->machine, card, bunch.first_cpu, layout->bunch_level);
    kinds |= draw_bunch(scene, layout, spots, &bunch,
                        area_part(area,
                                  layout->indent + i % layout->bunches_across * layout->bunch_width,
                                  i / layout->bunches_across * layout->bunch_height,
                                  layout->bunch_width, layout->bunch_height));
  }
  return kinds;
}
