// A panel draws one part of a scene. screen.c decides which are shown, and where.
#pragma once

#include "engine/snapshot/jobs.h"
#include "tui/display/plot.h"
#include "tui/display/shapes.h"
#include "tui/panels/scene.h"

typedef struct {
  const char *title;
  // The rows that it would use, given this width and at most `room`. NULL if it takes any.
  int (*height)(const Scene *scene, int width, int room);
  void (*draw)(const Scene *scene, Area area);
  Text (*subtitle)(const Scene *scene); // of its box; may be NULL
} Panel;

extern const Panel header_panel, headline_panel, why_panel, knob_panel, key_panel;
extern const Panel map_panel, threads_panel, memory_panel, offload_panel, messages_panel;
extern const Panel history_panel, trials_panel, machine_panel, traffic_panel, gpu_list_panel;
extern const Panel ceilings_panel, scaling_panel, roofline_panel, lesson_panel, ranks_panel;
extern const Panel verdict_panel, findings_panel, processes_panel, jobs_panel, timeline_panel;
extern const Panel time_panel, functions_panel, arrays_panel, output_panel, last_output_panel;
extern const Panel code_panel, welcome_panel, process_list_panel;
extern const Panel settings_panel, help_panel, inspect_panel, menu_panel;

#define GPU_GLYPH L'▣'

// A label and a wrapped sentence, from row `y` on. Returns the next row.
int draw_statement(Area area, int y, Style label_style, const char *label, Style style,
                   const char *sentence);

// The same for a TRY line, in which keys stand between backquotes.
int draw_advice(Area area, int y, Style label_style, Style style, const char *sentence);

// lower.c: the boxes under the view, as many as fit.
void draw_lower(const Scene *scene, Area area);
// The rows that they should have, of so many.
int lower_rows(const Scene *scene, int room);

// Whether the map would lose its sockets or its cores in so few rows.
bool map_is_cramped(const Scene *scene, int width, int room);

// The width that the traffic panel needs, or 0 if it has nothing to show.
int traffic_width(const Scene *scene);

// Of a snapshot's ceilings and its measured rate. The highest fills its bar.
Scale ceilings_scale(const Snapshot *snapshot);

// Of the scene's last sweep.
bool sweep_has_picture(const Sweep *sweep);
int sweep_picture_height(const Sweep *sweep, int room);
void draw_sweep(const Scene *scene, Area area);

// A view with this height takes the room of the boxes under it too.
enum { ALL_ROWS = 10000 };

static inline int plot_height(const Scene *scene, int width, int room) {
  (void)scene, (void)width;
  return room < 18 ? ALL_ROWS : room;
}

static inline Style figure_style(const Scene *scene) {
  return scene->machine->modelled ? ROLE_MODEL : ROLE_FIGURE;
}

void screen_draw(const Scene *given, Canvas *canvas);

// A few percent get no colour: the machine drifts by as much between trials.
static inline Style change_style(const Trial *trial, const Trial *reference) {
  Comparison comparison = journal_compare(trial, reference);
  return !comparison.clear           ? ROLE_DIM
         : comparison.speedup > 1.07 ? ROLE_LOCAL
         : comparison.speedup < 0.93 ? ROLE_SHARED
                                     : ROLE_DIM;
}

static inline Style judgement_style(const Judgement *judgement) {
  return judgement->faults ? ROLE_SHARED : is_all_clear(judgement) ? ROLE_LOCAL : ROLE_LIMIT;
}
static inline wchar_t judgement_glyph(const Judgement *judgement) {
  return judgement->faults ? L'✗' : is_all_clear(judgement) ? L'✓' : L'?';
}

// Each round of the colours is shifted, or a NUMA node and its remote one would get the same.
static inline Style node_style(int node) {
  return node < 0 ? ROLE_DIM : ROLE_SERIES + (Style)(node + node / SERIES_COUNT * 3) % SERIES_COUNT;
}
