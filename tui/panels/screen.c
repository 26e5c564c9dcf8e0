// The layout. It reads downward: the number, why, what to try, the evidence.
#include "tui/panels/panel.h"
#include "tui/panels/work/views.h"

enum { LEAST_LOWER_ROWS = 5, SIDE_WIDTH = 50, OVERLAY_WIDTH = 104 };

// NULL if the scene does not have that view.
static const Panel *view_panel(const Scene *scene, View view) {
  static const Panel *const inside[VIEW_COUNT] = {[VIEW_TIME] = &time_panel,
                                                  [VIEW_FUNCTIONS] = &functions_panel,
                                                  [VIEW_ARRAYS] = &arrays_panel};
  bool experiment = !scene->watching;
  if (!experiment && inside[view])
    return !scene->replay.active || scene->snapshot->program ? inside[view] : NULL;
  switch (view) {
  case VIEW_MAP: return &map_panel;
  case VIEW_THREADS: return &threads_panel;
  case VIEW_MEMORY: return &memory_panel;
  case VIEW_WORKLOAD: return experiment ? workload_panel(&scene->settings) : NULL;
  case VIEW_GPU: return experiment && settings_on_gpu(&scene->settings) ? &offload_panel : NULL;
  case VIEW_SCALING: return experiment && !scene->replay.active ? &scaling_panel : NULL;
  case VIEW_ROOFLINE:
    return experiment ? &roofline_panel : scene->transcript ? &output_panel : NULL;
  case VIEW_RANKS: return experiment && scene->snapshot->rank_count ? &ranks_panel : NULL;
  default: return NULL;
  }
}

bool scene_has_view(const Scene *scene, View view) { return view_panel(scene, view); }

// Those that take any room that they are given leave the sizing of the headline to the map.
static const Panel *sizing_panel(const Scene *scene) {
  View view = scene_view(scene);
  return (scene->watching ? scene_has_program(scene) : view >= VIEW_SCALING)
             ? &map_panel
             : view_panel(scene, view);
}

static const Panel *const overlays[] = {[OVERLAY_SETTINGS] = &settings_panel,
                                        [OVERLAY_HELP] = &help_panel,
                                        [OVERLAY_INSPECT] = &inspect_panel,
                                        [OVERLAY_PICKER] = &menu_panel,
                                        [OVERLAY_QUESTION] = &menu_panel};

static Area inset(Area area) { return area_part(area, 1, 0, area.width - 2, area.height); }

static int rows_for(const Panel *panel, const Scene *scene, int width, int room) {
  return CLAMP(panel->height(scene, MAX(width - 2, 1), room), 0, room);
}

static void draw_titled(const Panel *panel, const Scene *scene, Area area) {
  draw_rule(area_take_top(&area, 1), panel->title);
  panel->draw(scene, inset(area));
}

static void draw_beside(const Panel *panel, const Scene *scene, Area area) {
  for (int y = 0; y < area.height; y++) draw_glyph(area, 0, y, ROLE_RULE, y ? L'│' : L'┬');
  draw_titled(panel, scene, area_part(area, 1, 0, area.width, area.height));
}

static void draw_tabs(const Scene *scene, Area area) {
  draw_rule(area, "");
  for (int view = 0, x = 1; view < VIEW_COUNT; view++) {
    if (!scene_has_view(scene, (View)view)) continue;
    bool chosen = view == (int)scene_view(scene);
    x = draw(area, x, 0, chosen ? ROLE_TITLE | INVERTED : ROLE_KEY, " %d", view + 1);
    x = draw(area, x, 0, chosen ? ROLE_TITLE | INVERTED : ROLE_DIM, " %s ",
             view_panel(scene, (View)view)->title) +
        1;
  }
}

// Where a divider comes down to a rule.
static void join_dividers(Canvas *canvas) {
  for (int i = canvas->width; i < canvas->width * canvas->height; i++) {
    Cell *cell = &canvas->cells[i], above = canvas->cells[i - canvas->width];
    if (cell->style != ROLE_RULE || above.style != ROLE_RULE || above.glyph != L'│') continue;
    if (cell->glyph == L'─') cell->glyph = L'┴';
    if (cell->glyph == L'┬')
      cell->glyph = i % canvas->width && cell[-1].glyph == L'─' ? L'┼' : L'├';
  }
}

static const Panel *side_panel(const Scene *scene, int screen_width, int *width) {
  int traffic = traffic_width(scene);
  *width = traffic && 3 * traffic <= screen_width ? traffic + 3 : SIDE_WIDTH;
  if (scene_view(scene) != VIEW_MAP || screen_width - *width < 86) return NULL;
  if (*width != SIDE_WIDTH || traffic + 3 == SIDE_WIDTH) return &traffic_panel;
  return scene->machine->cpu_count <= 16 ? &machine_panel : NULL;
}

static int third(Area area) { return MIN(area.width * 9 / 20, SIDE_WIDTH); }

static void draw_lower_model(const Scene *scene, const Panel *side, Area area) {
  bool rated = scene->machine->profile;
  if (side != &machine_panel && area.width >= (rated ? 160 : 70))
    draw_beside(&machine_panel, scene, area_take_right(&area, MIN(SIDE_WIDTH, area.width * 3 / 5)));
  if (rated && area.width >= 70)
    draw_beside(&trials_panel, scene, area_take_right(&area, third(area)));
  if (rated) {
    int rows = ceilings_panel.height(scene, area.width, area.height) + 1;
    draw_titled(&ceilings_panel, scene,
                area_take_top(&area, area.height - rows < 4 ? area.height : rows));
  }
  if (scene->view != VIEW_MEMORY && area.height >= 14)
    draw_titled(&memory_panel, scene, area_take_bottom(&area, MIN(area.height / 2, 10)));
  draw_titled(&order_panel, scene, area);
}

static void draw_lower_program(const Scene *scene, Area area) {
  if (scene->transcript && area.width >= 70)
    draw_beside(&last_output_panel, scene,
                area_take_right(&area, area.width * (area.width < 120 ? 5 : 4) / 10));
  if (area.width >= 70)
    draw_beside(&trials_panel, scene, area_take_right(&area, MAX(third(area), 38)));
  else if (area.height >= 12)
    draw_titled(&trials_panel, scene, area_take_bottom(&area, area.height / 2));
  draw_titled(&history_panel, scene, area);
}

static void draw_lower(const Scene *scene, const Panel *side, Area area) {
  bool measuring = scene->watching || scene->snapshot->phase != PHASE_IDLE;
  if (side != &machine_panel && area.width >= (measuring ? 160 : 70))
    draw_beside(&machine_panel, scene, area_take_right(&area, MIN(SIDE_WIDTH, area.width * 3 / 5)));
  bool ceilings = measuring && !scene->watching && scene->snapshot->prediction.profiled;
  if (scene->watching && area.width >= 70) {
    draw_beside(scene_is_current(scene) && has_several_jobs(scene->snapshot) ? &jobs_panel
                                                                             : &processes_panel,
                scene, area_take_right(&area, MIN(area.width * 3 / 5, 70)));
  } else if (measuring && area.width >= 70) {
    Area right = area_take_right(&area, third(area));
    if (ceilings && right.height >= 9)
      draw_beside(&ceilings_panel, scene, area_take_top(&right, MIN(right.height / 2 + 1, 7)));
    else if (ceilings && area.width >= 60)
      draw_beside(&ceilings_panel, scene, area_take_right(&area, MIN(area.width - 24, SIDE_WIDTH)));
    draw_beside(&trials_panel, scene, right);
  }
  draw_titled(&history_panel, scene, area);
}

static void draw_evidence(const Scene *scene, Area area) {
  const Panel *view = view_panel(scene, scene_view(scene));
  int side_width;
  const Panel *side = side_panel(scene, area.width, &side_width);
  int width = area.width - (side ? side_width : 0), room = area.height - 1;
  // The view leaves room for the history, unless it is of little use in what remains.
  int lower = MAX(LEAST_LOWER_ROWS, area.height / (scene->machine->modelled ? 4 : 3));
  if (scene->watching && scene_view(scene) >= VIEW_TIME)
    lower = 0; // its lists are long, and worth more
  int rows = view->height(scene, MAX(width - 2, 1), room - lower);
  if (side) rows = MAX(rows, rows_for(side, scene, side_width, room - lower));
  Area upper = area_take_top(&area, room - rows < LEAST_LOWER_ROWS ? area.height : rows + 1);
  if (side) draw_beside(side, scene, area_take_right(&upper, side_width));
  draw_tabs(scene, area_take_top(&upper, 1));
  view->draw(scene, inset(upper));
  if (area.height && scene_has_program(scene))
    draw_lower_program(scene, area);
  else if (area.height && !scene_hides_answer(scene))
    (scene->machine->modelled ? draw_lower_model : draw_lower)(scene, side, area);
}

static void draw_overlay(const Panel *panel, const Scene *scene, Area area) {
  int width = MIN(area.width, OVERLAY_WIDTH),
      height = rows_for(panel, scene, width - 2, area.height - 2) + 2;
  Area box = area_part(area, (area.width - width) / 2, (area.height - height) / 2, width, height);
  Area inside = draw_box(box, ROLE_TITLE);
  draw(box, 2, 0, ROLE_TITLE, " %s ", panel == &menu_panel ? scene->menu.title : panel->title);
  panel->draw(scene, inside);
}

void screen_draw(const Scene *scene, Canvas *canvas) {
  Area rest = canvas_area(canvas);
  int width = rest.width, height = rest.height;
  header_panel.draw(scene, area_take_top(&rest, 1));
  key_panel.draw(scene, inset(area_take_bottom(&rest, height > 3)));
  if (scene->menu.slide) {
    draw_overlay(&menu_panel, scene, rest);
    return;
  }
  if (scene->replay.active) timeline_panel.draw(scene, inset(area_take_bottom(&rest, 1)));
  bool has_knobs = !scene->watching || scene_has_program(scene);
  const Panel *figure = has_knobs ? &headline_panel : &verdict_panel,
              *words = has_knobs ? &why_panel : &findings_panel;
  Area covered = rest;
  // Big digits come last: first the view must have the room for its richest form but one.
  int spare = height - sizing_panel(scene)->height(scene, MAX(width - 2, 1), height / 3) - 15;
  if (scene->lesson)
    spare = height >= 36 ? height : height >= 22 ? DIGIT_ROWS + 1 : 1; // but a hall must read them
  figure->draw(scene, inset(area_take_top(&rest, rows_for(figure, scene, width, MAX(spare, 1)))));
  if (scene->lesson) // its words come before the evidence, however many rows they take
    lesson_panel.draw(scene, area_take_top(&rest, lesson_panel.height(scene, width, height)));
  if (has_knobs && !scene_hides_answer(scene))
    knob_panel.draw(
        scene, inset(area_take_bottom(&rest, rows_for(&knob_panel, scene, width, height / 10))));
  if (height >= 16) draw_rule(area_take_bottom(&rest, 1), "");
  words->draw(scene, inset(area_take_top(&rest, rows_for(words, scene, width,
                                                         MAX(height / (!has_knobs        ? 3
                                                                       : scene->watching ? 4
                                                                                         : 5) +
                                                                 1,
                                                             2)))));
  if (height >= 36) area_take_top(&rest, 1);
  if (scene->snapshot->messages && scene->snapshot->phase == PHASE_REFUSED &&
      scene_is_current(scene))
    draw_titled(&messages_panel, scene, rest);
  else
    draw_evidence(scene, rest);
  join_dividers(canvas);
  if (scene->overlay) draw_overlay(overlays[scene->overlay], scene, covered);
}
