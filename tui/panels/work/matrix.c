// The anatomy of an H-matrix: its blocks, its leaves by height, the solver's way down, and where
// the time goes.
#include "tui/display/plot.h"
#include "tui/panels/keymap.h"
#include "tui/panels/work/anatomy.h"

#include "engine/workloads/hmatrix/hmatrix.h"

#include <math.h>

enum { LEAVES_WIDTH = 48, LEAST_PLOT_WIDTH = 24, PLOT_ROWS = 12, SHADES = 4, GAP = 3 };

static const HMatrixFacts *facts_in(const Snapshot *snapshot) {
  return facts_of(snapshot, &hmatrix_facts);
}

static int height(const Scene *scene, int width, int room) {
  (void)scene, (void)width, (void)room;
  return ALL_ROWS;
}

// A number for each cell. Those that are DENSE stand apart.
typedef struct {
  const int16_t *cells;
  int shades, limits[SHADES]; // the highest number that each shade stands for
} Shading;

static int cells_up_to(const int16_t *cells, int most) {
  int count = 0;
  for (int cell = 0; cell < GRID_CELLS; cell++)
    count += cells[cell] != DENSE && cells[cell] <= most;
  return count;
}

// Each shade divides what the lighter ones leave evenly.
static Shading shading_of(const int16_t *cells, int shades) {
  Shading shading = {cells, shades};
  for (int shade = 0, limit = 0; shade < shades; shading.limits[shade++] = limit) {
    int done = cells_up_to(cells, limit), left = cells_up_to(cells, INT16_MAX) - done;
    while ((cells_up_to(cells, limit) - done) * (shades - shade) < left) limit++;
  }
  return shading;
}

static const Pixel pixels[SHADES] = {
    {ROLE_RULE, L'░'}, {ROLE_EARLIER, L'▒'}, {ROLE_PAGES, L'▓'}, {ROLE_REMOTE, L'█'}};

static Pixel pixel_of_shading(const void *picture, double x, double y) {
  const Shading *shading = picture;
  int number = shading->cells[grid_cell_at(x, y)], shade = 0;
  while (shade + 1 < shading->shades && number > shading->limits[shade]) shade++;
  return pixels[number == DENSE ? SHADES - 1 : shade];
}

static int draw_swatch(Area row, int x, Pixel pixel, const char *name) {
  draw_glyph(row, x, 0, pixel.role, area_has_colours(row) ? L'█' : pixel.shade);
  return draw(row, x + 1 + (row.width >= 36), 0, ROLE_DIM, "%s", name) + 1;
}

static void draw_shading(const MatrixFacts *matrix, Colouring colouring, Area area) {
  Area legend = area_take_bottom(&area, 1);
  bool bits = colouring == BY_BITS, wide = legend.width >= 36;
  Shading shading = bits ? shading_of(matrix->bits, SHADES) : shading_of(matrix->ranks, SHADES - 1);
  int x = !bits  ? draw_swatch(legend, 0, pixels[SHADES - 1], wide ? "dense  rank" : "dense")
          : wide ? draw(legend, 0, 0, ROLE_DIM, "bits ")
                 : 0;
  for (int shade = 0; shade < shading.shades; shade++)
    if (shading.limits[shade] > (shade ? shading.limits[shade - 1] : 0))
      x = draw_swatch(legend, x, pixels[shade], text("≤%d", shading.limits[shade]).s);
  draw_picture(area, pixel_of_shading, &shading);
}

// Only a packed matrix has bits to show.
static Colouring possible_colouring(const Scene *scene, Colouring colouring) {
  return colouring == BY_BITS && !is_packed(&scene->snapshot->asked) ? BY_RANK : colouring;
}

Colouring next_colouring(const Scene *scene) {
  return (possible_colouring(scene, scene->colouring) + 1) % COLOURINGS;
}

static void draw_blocks(const Scene *scene, const HMatrixFacts *facts, Area area) {
  static const char *const names[COLOURINGS] = {"by bits", "by rank", "by thread"};
  Area title = area_take_top(&area, 1);
  Colouring colouring = possible_colouring(scene, scene->colouring);
  int x = draw(title, 0, 0, ROLE_TEXT, "%s", names[colouring]);
  draw_key(title, x + 2, 0, "v", names[possible_colouring(scene, next_colouring(scene))]);
  if (colouring == BY_THREAD)
    draw_owners(facts->owners, area_part(area, 0, 0, area.width, area.height - 1));
  else
    draw_shading(&facts->matrix, colouring, area);
}

static LeafClass merged(LeafClass a, LeafClass b) {
  int64_t low_rank = a.low_rank + b.low_rank;
  double ranks = a.mean_rank * (double)a.low_rank + b.mean_rank * (double)b.low_rank;
  return (LeafClass){a.dense + b.dense, low_rank, a.bytes + b.bytes,
                     ranks / (double)MAX(low_rank, 1), a.numbers + b.numbers};
}

// Most leaves are small, but most bytes may not be. Classes are merged to fit the rows.
static int draw_leaves(const Snapshot *snapshot, Area area) {
  const MatrixFacts *matrix = &facts_in(snapshot)->matrix;
  const bool packed = is_packed(&snapshot->asked);
  const int bar = packed ? 36 : 31;
  int y = 0, each = (int)divide_up(LEAF_CLASSES, MAX(area.height - 1, 1));
  draw(area, 0, y++, ROLE_DIM, "   rows   dense low-rank rank%s  bytes", packed ? " bits" : "");
  for (int first = 0; first < LEAF_CLASSES; first += each) {
    int last = MIN(first + each, LEAF_CLASSES) - 1;
    LeafClass class = {0};
    for (int i = first; i <= last; i++) class = merged(class, matrix->classes[i]);
    if (!class.dense && !class.low_rank) continue;
    double share = (double)class.bytes / (double)matrix->bytes;
    draw_right(area, 7, y, ROLE_DIM, last + 1 < LEAF_CLASSES ? "≤%d" : ">%d",
               last + 1 < LEAF_CLASSES ? leaf_class_rows(last)
               : first                 ? leaf_class_rows(first - 1)
                                       : 0);
    draw_right(area, 15, y, class.dense ? ROLE_REMOTE : ROLE_RULE, "%s", count_text(class.dense).s);
    draw_right(area, 24, y, class.low_rank ? ROLE_PAGES : ROLE_RULE, "%s",
               count_text(class.low_rank).s);
    if (class.low_rank) draw_right(area, 29, y, ROLE_TEXT, "%.0f", class.mean_rank);
    if (packed)
      draw_right(area, 34, y, ROLE_TEXT, "%.0f", bits_per_number(class.bytes, class.numbers));
    draw_bar(area, bar, y, area.width - bar - 5, ROLE_PAGES, share);
    draw_right(area, area.width, y++, ROLE_TEXT, "%s", percent_text(share).s);
  }
  return y;
}

static void draw_residuals(const SolverFacts *solver, Area area) {
  int count = solver->residual_count;
  double least = 0.1, most = 1;
  for (int i = 0; i < count; i++) {
    if (!(solver->residuals[i] > 0 && isfinite(solver->residuals[i]))) continue;
    least = fmin(least, solver->residuals[i]);
    most = fmax(most, solver->residuals[i]);
  }
  draw(area_take_top(&area, 1), 0, 0, ROLE_DIM, "residual, %s iteration%s",
       count_text(solver->iterations).s, plural(solver->iterations));
  Plot plot = plot_open(area, (Scale){0, MAX(count - 1, 1)}, log_scale(least, most));
  for (int i = 1; i < count; i++)
    plot_line(&plot, solver->converged ? ROLE_FIGURE : ROLE_SHARED,
              (PlotPoint){i - 1, solver->residuals[i - 1]}, (PlotPoint){i, solver->residuals[i]});
}

// Returns the rows that it took.
static int draw_summary(const Snapshot *snapshot, Area area) {
  const MatrixFacts *matrix = &facts_in(snapshot)->matrix;
  const SolverFacts *solver = &facts_in(snapshot)->solver;
  int x = draw(area, 0, 0, ROLE_FIGURE, "%s", share_of_full_matrix(snapshot).s);
  x = draw(area, x, 0, ROLE_TEXT, " of dense size");
  if (is_packed(&snapshot->asked))
    x = draw(area, x, 0, ROLE_TEXT, ", %.1f bits", bits_per_number(matrix->bytes, matrix->numbers));
  x = isnan(matrix->error) ? x : draw(area, x, 0, ROLE_TEXT, ", error %.1e", matrix->error);
  Text built = text(", built in %s", seconds_text(matrix->assembly_seconds).s);
  if (x + text_width(built.s) <= area.width) draw(area, x, 0, ROLE_DIM, "%s", built.s);
  if (!solver->converged) return 1;
  x = draw(area, draw(area, 0, 1, ROLE_TEXT, "charge "), 1, ROLE_FIGURE, "%.6g", solver->charge);
  if (!isnan(solver->known_charge))
    draw(area, x, 1, ROLE_DIM, "  exact %.6g (%+.2g%%)", solver->known_charge,
         100 * (solver->charge / solver->known_charge - 1));
  return 2;
}

static void draw_figures(const Scene *scene, Area all) {
  static const Activity parts[] = {ACTIVITY_COMPUTE, ACTIVITY_GATHER, ACTIVITY_BARRIER,
                                   ACTIVITY_VECTORS};
  const Snapshot *snapshot = scene->snapshot;
  const SolverFacts *solver = &facts_in(snapshot)->solver;
  int count = COUNT_OF(parts) - !solver->iterations, roomy = all.height >= LEAF_CLASSES + count + 5;
  bool beside = solver->iterations && all.width >= LEAVES_WIDTH + GAP + LEAST_PLOT_WIDTH;
  Area area = area_part(all, 0, 0, LEAVES_WIDTH + (beside ? 0 : 16), all.height);
  area_take_top(&area, draw_summary(snapshot, area) + roomy);
  if (!*snapshot->offload.device.name) // a GPU's time has a view of its own
    area_take_top(&area, draw_time_split(snapshot, parts, count,
                                         area_part(area, 0, 0, area.width, roomy ? count : 1)) +
                             roomy);
  bool under = solver->iterations && !beside;
  Area leaves = area_part(area, 0, 0, area.width, under ? area.height / 2 : area.height);
  int y = leaves.top - all.top + draw_leaves(snapshot, leaves);
  if (beside)
    draw_residuals(solver, area_part(all, LEAVES_WIDTH + GAP, 0, all.width, y = MAX(y, PLOT_ROWS)));
  if (under) draw_residuals(solver, area_part(all, 0, y + roomy, area.width, PLOT_ROWS));
  draw_lower_if_room(scene, all, y + under * (PLOT_ROWS + roomy));
}

static void draw_matrix(const Scene *scene, Area area) {
  const HMatrixFacts *facts = facts_in(scene->snapshot);
  if (!facts || !facts->matrix.panels) {
    draw(area, 0, 0, ROLE_DIM, "%s",
         scene->machine->modelled
             ? "The model builds no H-matrix. To see one, start without --machine."
             : "This view shows the H-matrix once it is assembled.");
    return;
  }
  // A character is twice as high as it is wide.
  int width = MIN(MAX(2 * (area.height - 2), 22), area.width - LEAVES_WIDTH - GAP);
  if (width >= 8) draw_blocks(scene, facts, area_part(area, 0, 0, width, area.height));
  draw_figures(scene, area_part(area, width >= 8 ? width + GAP : 0, 0, area.width, area.height));
}

const Panel matrix_panel = {"H-matrix", height, draw_matrix};

static int height_of_batches(const Scene *scene, int width, int room) {
  (void)width, (void)room;
  return scene->snapshot->offload.launches ? 2 : 0;
}

static void draw_batches(const Scene *scene, Area area) {
  const Snapshot *snapshot = scene->snapshot;
  const OffloadFacts *offload = &snapshot->offload;
  const Settings *used = &snapshot->resolved;
  if (!offload->launches) return;
  if (!isnan(offload->wasted)) {
    Area row = area_take_top(&area, 1);
    draw(row, draw_step_part(row, "wasted", ROLE_REMOTE, offload->wasted, NAN) - 9, 0, ROLE_DIM,
         "%s",
         settings_is(used, KNOB_BATCH, "padded") ? "of the numbers: padding"
                                                 : "of the blocks: no work");
  }
  int x = draw(area, 0, 0, ROLE_DIM, "batch");
  x = draw(area, MAX(x, STEP_BAR_AT), 0, ROLE_TEXT, "%s",
           settings_get(used, settings_is(used, KNOB_IMPL, "plain") ? KNOB_IMPL : KNOB_BATCH));
  draw(area, x, 0, ROLE_DIM, ": %s launch%s in a product, on %s stream%s",
       count_text(offload->launches).s, offload->launches == 1 ? "" : "es",
       settings_get(used, KNOB_STREAMS), settings_is(used, KNOB_STREAMS, "1") ? "" : "s");
}

const Panel matrix_gpu_panel = {"", height_of_batches, draw_batches};
