// The anatomy of an H-matrix: its blocks, its leaves by height, the solver's way down, and where
// the time goes.
#include "tui/panels/work/anatomy.h"

#include "engine/workloads/hmatrix/hmatrix.h"

#include <math.h>

enum { LEAST_ROWS = 11, LEAVES_WIDTH = 48, LEAST_PLOT_WIDTH = 24, SHADES = 3, GAP = 3 };

static const HMatrixFacts *facts_in(const Snapshot *snapshot) {
  return facts_of(snapshot, &hmatrix_facts);
}

static int height(const Scene *scene, int width, int room) {
  (void)scene;
  return CLAMP(MIN(room, width / 6), LEAST_ROWS, GRID_SIDE + 2);
}

static int cells_up_to(const MatrixFacts *matrix, int rank) {
  int cells = 0;
  for (int cell = 0; cell < GRID_CELLS; cell++)
    cells += matrix->ranks[cell] != DENSE && matrix->ranks[cell] <= rank;
  return cells;
}

// The highest rank that a shade stands for. Each divides what the lighter ones leave evenly.
static int shade_limit(const MatrixFacts *matrix, int shade, int lighter) {
  int done = cells_up_to(matrix, lighter), left = cells_up_to(matrix, INT16_MAX) - done,
      rank = lighter;
  while ((cells_up_to(matrix, rank) - done) * (SHADES - shade) < left) rank++;
  return rank;
}

static void draw_ranks(const MatrixFacts *matrix, Area area) {
  static const wchar_t shades[] = L"░▒▓";
  Area legend = area_take_bottom(&area, 1);
  int limits[SHADES], x = draw(legend, draw(legend, 0, 0, ROLE_REMOTE, "█"), 0, ROLE_DIM, "dense");
  for (int shade = 0; shade < SHADES; shade++) {
    int lighter = shade ? limits[shade - 1] : 0;
    limits[shade] = shade_limit(matrix, shade, lighter);
    if (limits[shade] == lighter) continue;
    draw_glyph(legend, x + 1, 0, ROLE_PAGES, shades[shade]);
    x = draw(legend, x + 2, 0, ROLE_DIM, "≤%d", limits[shade]);
  }
  for (int y = 0; y < area.height; y++) {
    for (x = 0; x < area.width; x++) {
      int rank = matrix->ranks[grid_cell_at(area, x, y)], shade = 0;
      while (shade + 1 < SHADES && rank > limits[shade]) shade++;
      draw_glyph(area, x, y, rank == DENSE ? ROLE_REMOTE : ROLE_PAGES,
                 rank == DENSE ? L'█' : shades[shade]);
    }
  }
}

static void draw_picture(const Scene *scene, Area area) {
  Area title = area_take_top(&area, 1);
  int x = draw(title, 0, 0, ROLE_DIM, "by %s", scene->by_thread ? "thread" : "rank");
  x = draw(title, x + 2, 0, ROLE_KEY, "v");
  draw(title, x + 1, 0, ROLE_DIM, "%s", scene->by_thread ? "ranks" : "threads");
  if (scene->by_thread)
    draw_owners(facts_in(scene->snapshot)->owners,
                area_part(area, 0, 0, area.width, area.height - 1));
  else
    draw_ranks(&facts_in(scene->snapshot)->matrix, area);
}

static LeafClass merged(LeafClass a, LeafClass b) {
  int64_t low_rank = a.low_rank + b.low_rank;
  double ranks = a.mean_rank * (double)a.low_rank + b.mean_rank * (double)b.low_rank;
  return (LeafClass){a.dense + b.dense, low_rank, a.bytes + b.bytes,
                     ranks / (double)MAX(low_rank, 1)};
}

// Most leaves are small, but most bytes may not be. Classes are merged to fit the rows.
static int draw_leaves(const MatrixFacts *matrix, Area area) {
  int y = 0, each = (int)divide_up(LEAF_CLASSES, MAX(area.height - 1, 1));
  draw(area, 0, y++, ROLE_DIM, "   rows   dense low-rank rank  bytes");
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
    draw_bar(area, 31, y, area.width - 36, ROLE_PAGES, share);
    draw_right(area, area.width, y++, ROLE_TEXT, "%s", percent_text(share).s);
  }
  return y;
}

static void draw_residuals(const SolverFacts *solver, Area area) {
  double top = 0, bottom = -1;
  for (int i = 0; i < solver->residual_count; i++) {
    if (!(solver->residuals[i] > 0 && isfinite(solver->residuals[i]))) continue;
    top = fmax(top, ceil(log10(solver->residuals[i]) - 1e-9));
    bottom = fmin(bottom, floor(log10(solver->residuals[i])));
  }
  draw(area_take_top(&area, 1), 0, 0, ROLE_DIM, "residual, %s iteration%s",
       count_text(solver->iterations).s, plural(solver->iterations));
  for (int y = 0; y < area.height; y++) draw_glyph(area, AXIS_WIDTH - 1, y, ROLE_RULE, L'┤');
  int decades = (int)(top - bottom),
      stride = (int)divide_up(2 * (int64_t)decades, MAX(area.height, 1));
  for (int down = stride; down <= decades - stride; down += stride)
    draw_right(area, AXIS_WIDTH - 1, down * area.height / decades, ROLE_DIM, "1e%.0f", top - down);
  draw_right(area, AXIS_WIDTH - 1, area.height - 1, ROLE_DIM, "1e%.0f", bottom);
  draw_right(area, AXIS_WIDTH - 1, 0, ROLE_DIM, top > 0 ? "1e%.0f" : "1", top);
  Area chart = area_part(area, AXIS_WIDTH, 0, area.width, area.height);
  int count = solver->residual_count,
      width = count && chart.width >= count ? MIN(chart.width / count, 4) * count : chart.width;
  for (int x = 0; count && x < width; x++) {
    int i = width >= count ? x * count / width : (x + 1) * (count - 1) / width;
    draw_column(chart, x, solver->converged ? ROLE_FIGURE : ROLE_SHARED,
                (log10(solver->residuals[i]) - bottom) / (top - bottom));
  }
}

// Returns the rows that it took.
static int draw_summary(const Snapshot *snapshot, Area area) {
  const MatrixFacts *matrix = &facts_in(snapshot)->matrix;
  const SolverFacts *solver = &facts_in(snapshot)->solver;
  int x = draw(area, 0, 0, ROLE_FIGURE, "%s", percent_text(share_of_full_matrix(snapshot)).s);
  x = draw(area, x, 0, ROLE_TEXT, " of full size");
  x = isnan(matrix->error) ? x : draw(area, x, 0, ROLE_TEXT, ", error %.1e", matrix->error);
  draw(area, x, 0, ROLE_DIM, ", built in %s", seconds_text(matrix->assembly_seconds).s);
  if (!solver->converged) return 1;
  x = draw(area, draw(area, 0, 1, ROLE_TEXT, "charge "), 1, ROLE_FIGURE, "%.6g", solver->charge);
  if (!isnan(solver->known_charge))
    draw(area, x, 1, ROLE_DIM, "  ideal body %.6g (%+.2g%%)", solver->known_charge,
         100 * (solver->charge / solver->known_charge - 1));
  return 2;
}

static void draw_figures(const Snapshot *snapshot, Area area) {
  static const Activity parts[] = {ACTIVITY_COMPUTE, ACTIVITY_GATHER, ACTIVITY_BARRIER,
                                   ACTIVITY_VECTORS};
  const SolverFacts *solver = &facts_in(snapshot)->solver;
  int count = COUNT_OF(parts) - !solver->iterations,
      roomy = area.height >= LEAF_CLASSES + count + 5;
  bool beside = solver->iterations && area.width >= LEAVES_WIDTH + GAP + LEAST_PLOT_WIDTH;
  if (beside)
    draw_residuals(solver, area_part(area_take_right(&area, area.width - LEAVES_WIDTH), GAP, 0, 80,
                                     area.height));
  area.width = MIN(area.width, LEAVES_WIDTH + 16);
  area_take_top(&area, draw_summary(snapshot, area) + roomy);
  if (!*snapshot->offload.device.name) // a GPU's time has a view of its own
    area_take_top(&area, draw_time_split(snapshot, parts, count,
                                         area_part(area, 0, 0, area.width, roomy ? count : 1)) +
                             roomy);
  if (solver->iterations && !beside)
    draw_residuals(solver,
                   area_take_bottom(&area, MAX(area.height / 2, area.height - LEAF_CLASSES - 1)));
  draw_leaves(&facts_in(snapshot)->matrix, area);
}

static void draw_matrix(const Scene *scene, Area area) {
  if (!facts_in(scene->snapshot) || !facts_in(scene->snapshot)->matrix.panels) {
    draw(area, 0, 0, ROLE_DIM, "%s",
         scene->machine->modelled
             ? "A model assembles no H-matrix. To see one, start without --machine."
             : "This view shows the H-matrix once it is assembled.");
    return;
  }
  // A character is twice as high as it is wide.
  int width = MIN(MAX(2 * (area.height - 2), 22), area.width - LEAVES_WIDTH - GAP);
  if (width >= 8) draw_picture(scene, area_part(area, 0, 0, width, area.height));
  draw_figures(scene->snapshot,
               area_part(area, width >= 8 ? width + GAP : 0, 0, area.width, area.height));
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
