// Every trial as a point under the machine's roofs. Both scales are logarithmic.
#include "tui/panels/panel.h"

#include <math.h>

enum { LEAST_OCTAVE = -5, MOST_OCTAVE = 10 }; // of flops for each byte

typedef struct {
  Area area;
  double low, high; // powers of ten of GFLOP/s
} Frame;

static int column_of(const Frame *frame, double flops_per_byte) {
  double share = (log2(flops_per_byte) - LEAST_OCTAVE) / (MOST_OCTAVE - LEAST_OCTAVE);
  return (int)lround(fmin(fmax(share, 0), 1) * (frame->area.width - 1));
}

static int row_of(const Frame *frame, double gflops) {
  double share = (frame->high - log10(gflops)) / (frame->high - frame->low);
  return (int)lround(fmin(fmax(share, -1), 2) * (frame->area.height - 1));
}

static Frame frame_for(const Scene *scene, Area area) {
  const Journal *journal = scene->journal;
  double least = INFINITY, most = 0;
  for (const Trial *trial = journal->trials; trial < journal->trials + journal->trial_count;
       trial++) {
    least = fmin(least, trial->rates.gflops);
    most = fmax(most, trial->rates.gflops);
  }
  for (RoofId id = 0; id < ROOF_COUNT; id++) {
    least = fmin(least, scene->snapshot->prediction.roofs[id].gbs / 24);
    most = fmax(most, scene->snapshot->prediction.roofs[id].gflops);
  }
  if (!(least > 0 && least <= most)) return (Frame){area, 0, 2};
  Frame frame = {area, log10(least) - 0.1, log10(most) + 0.1};
  // A scale needs two labels.
  return floor(frame.high) > ceil(frame.low) ? frame
                                             : (Frame){area, floor(frame.low), ceil(frame.high)};
}

static void draw_scales(const Frame *frame, Area side, Area bottom) {
  for (int y = 0; y < side.height; y++) draw_glyph(side, AXIS_WIDTH - 1, y, ROLE_RULE, L'│');
  for (int power = (int)ceil(frame->low); power <= frame->high; power++) {
    int y = row_of(frame, pow(10, power));
    draw_right(side, AXIS_WIDTH - 1, y, ROLE_DIM, power > 3 ? "%gk " : "%g ",
               pow(10, power > 3 ? power - 3 : power));
    draw_glyph(side, AXIS_WIDTH - 1, y, ROLE_RULE, L'┤');
  }
  for (int octave = LEAST_OCTAVE + 1; octave <= 6; octave += 2)
    draw(bottom, AXIS_WIDTH + column_of(frame, exp2(octave)), 0, ROLE_DIM,
         octave < 0 ? "1/%d" : "%d", 1 << (octave < 0 ? -octave : octave));
  draw_right(bottom, bottom.width, 0, ROLE_DIM, " flops a byte");
}

static void draw_roof(const Frame *frame, Roof roof, Style style) {
  for (int x = 0; x < frame->area.width; x++) {
    double slope = roof.gbs * exp2(LEAST_OCTAVE + (double)x / MAX(frame->area.width - 1, 1) *
                                                      (MOST_OCTAVE - LEAST_OCTAVE));
    draw_glyph(frame->area, x, row_of(frame, fmin(slope, roof.gflops)), style,
               slope >= roof.gflops ? L'─' : L'·');
  }
}

static void draw_roofs(const Scene *scene, const Frame *frame, Area legend) {
  static const char *const names[ROOF_COUNT] = {"memory", "L2", "GPU"};
  const Roof *roofs = scene->snapshot->prediction.roofs;
  for (int id = ROOF_COUNT; id--;)
    if (!isnan(roofs[id].gbs)) draw_roof(frame, roofs[id], ROLE_SERIES + (Style)id);
  int x = draw(legend, 0, 0, ROLE_DIM, "GFLOP/s  ");
  if (!scene->snapshot->prediction.profiled) {
    draw(legend, x, 0, ROLE_DIM, "%s",
         scene_mode(scene) & IN_EXPERIMENT ? "Press c to measure the roofs."
                                           : "There is no profile to give the roofs.");
    return;
  }
  x = draw(legend, x, 0, ROLE_TEXT, "f64 peak %s: %s flops a word", figure_text(roofs->gflops).s,
           figure_text(8 * roofs->gflops / roofs->gbs).s);
  for (RoofId id = 0; id < ROOF_COUNT; id++)
    if (!isnan(roofs[id].gbs))
      x = draw(legend, x + 2, 0, ROLE_SERIES + id, "%s %s GB/s", names[id],
               figure_text(roofs[id].gbs).s);
}

static bool is_last_of_its_workload(const Trial *trial, const Trial *end) {
  for (const Trial *later = trial + 1; later < end; later++)
    if (settings_workload(&later->settings) == settings_workload(&trial->settings)) return false;
  return true;
}

static void draw_roofline(const Scene *scene, Area area) {
  const Journal *journal = scene->journal;
  Area legend = area_take_top(&area, 1), bottom = area_take_bottom(&area, 1);
  Frame frame = frame_for(scene, area_part(area, AXIS_WIDTH, 0, area.width, area.height));
  draw_scales(&frame, area, bottom);
  draw_roofs(scene, &frame, legend);
  const Trial *end = journal->trials + journal->trial_count;
  for (int points = 0; points < 2; points++) { // over the names
    for (const Trial *trial = journal->trials; trial < end; trial++) {
      if (isnan(trial->rates.gflops / trial->rates.gbs)) continue; // it counts no flops
      int x = column_of(&frame, trial->rates.gflops / trial->rates.gbs),
          y = row_of(&frame, trial->rates.gflops);
      bool present = trial + 1 == end;
      Style style = present ? figure_style(scene) : ROLE_TEXT;
      Text name = text(" %s%s%s", settings_get(&trial->settings, KNOB_WORKLOAD),
                       settings_is_default(&trial->result->resolved, KNOB_TYPE) ? "" : " f32",
                       settings_on_gpu(&trial->settings) ? " GPU " : " ");
      if (points)
        draw_glyph(frame.area, x, y, style, present ? L'●' : L'○');
      else if (is_last_of_its_workload(trial, end))
        draw(frame.area,
             x + 1 + text_width(name.s) > frame.area.width ? x - text_width(name.s) : x + 1, y,
             style, "%s", name.s);
    }
  }
}

const Panel roofline_panel = {"Roofline", plot_height, draw_roofline};
