// What results and recordings tell of an H-matrix, and of a solve.
#include "engine/workloads/hmatrix/hmatrix.h"

#include <math.h>
#include <string.h>

static const Field matrix_fields[] = {
    FIELD(MatrixFacts, panels, FIELD_INT64),
    FIELD(MatrixFacts, dense_leaves, FIELD_INT64),
    FIELD(MatrixFacts, low_rank_leaves, FIELD_INT64),
    FIELD(MatrixFacts, numbers, FIELD_INT64, .optional = true),
    FIELD(MatrixFacts, bytes, FIELD_INT64, .label = "data", .unit = "bytes", .in_table = true),
    FIELD(MatrixFacts, error, FIELD_REAL, .label = "error", .digits = 2, .in_table = true),
    FIELD(MatrixFacts, assembly_seconds, FIELD_REAL),
    {0}};

static const Field class_fields[] = {FIELD(LeafClass, dense, FIELD_INT64),
                                     FIELD(LeafClass, low_rank, FIELD_INT64),
                                     FIELD(LeafClass, bytes, FIELD_INT64),
                                     FIELD(LeafClass, mean_rank, FIELD_REAL),
                                     FIELD(LeafClass, numbers, FIELD_INT64, .optional = true),
                                     {0}};

static json_t *write_true(const Document *document, const void *unused) {
  (void)document, (void)unused;
  return json_true();
}

static const Field solver_fields[] = {
    {"ran", FIELD_CUSTOM, .detail = &(const Codec){write_true}, .forms = IN_RECORDING},
    FIELD(SolverFacts, converged, FIELD_BOOL),
    FIELD(SolverFacts, iterations, FIELD_INT64, .label = "iterations", .in_table = true),
    FIELD(SolverFacts, residual, FIELD_REAL),
    FIELD(SolverFacts, charge, FIELD_REAL, .label = "charge", .digits = 6, .in_table = true),
    FIELD(SolverFacts, known_charge, FIELD_REAL),
    {0}};

static bool has_bits(const void *facts) { return *((const HMatrixFacts *)facts)->matrix.bits; }

static const Field picture_fields[] = {
    FIELD(HMatrixFacts, owners, FIELD_LIST, FIXED_LIST(HMatrixFacts, owners, FIELD_INT16)),
    FIELD_AS("ranks", HMatrixFacts, matrix.ranks, FIELD_LIST,
             FIXED_LIST(HMatrixFacts, matrix.ranks, FIELD_INT16)),
    FIELD_AS("bits", HMatrixFacts, matrix.bits, FIELD_LIST,
             FIXED_LIST(HMatrixFacts, matrix.bits, FIELD_INT16), .when = has_bits),
    FIELD_AS("leaves", HMatrixFacts, matrix.classes, FIELD_LIST,
             FIXED_LIST(HMatrixFacts, matrix.classes, FIELD_RECORD, .detail = class_fields)),
    FIELD_AS("residuals", HMatrixFacts, solver.residuals, FIELD_LIST,
             COUNTED_LIST(HMatrixFacts, solver.residuals, solver.residual_count, FIELD_REAL)),
    {0}};

static bool is_assembled(const void *facts) { return ((const HMatrixFacts *)facts)->matrix.panels; }
static bool is_solved(const void *facts) {
  return ((const HMatrixFacts *)facts)->solver.iterations;
}

static const Field fields[] = {
    FIELD(HMatrixFacts, matrix, FIELD_RECORD, matrix_fields, .when = is_assembled),
    FIELD(HMatrixFacts, solver, FIELD_RECORD, solver_fields, .when = is_solved),
    {"", FIELD_RECORD, .detail = picture_fields, .forms = IN_RECORDING, .when = is_assembled},
    {0}};

static void from_plan(const Machine *machine, const Plan *plan, Snapshot *snapshot) {
  HMatrixFacts *facts = snapshot->facts;
  (void)machine, (void)plan;
  memset(facts->owners, -1, sizeof facts->owners);
}

Text share_of_full_matrix(const Snapshot *snapshot) {
  const HMatrixFacts *facts = snapshot->facts;
  double panels = (double)facts->matrix.panels,
         share = (double)facts->matrix.bytes /
                 (panels * panels * type_bytes(settings_type(&snapshot->asked)));
  return share < 0.1 ? text("%.2g%%", 100 * share) : percent_text(share);
}

static void describe(const Snapshot *snapshot, FILE *out) {
  const HMatrixFacts *facts = snapshot->facts;
  const MatrixFacts *matrix = &facts->matrix;
  const SolverFacts *solver = &facts->solver;
  if (!isnan(snapshot->offload.wasted))
    fprintf(out, "%s of the %s are wasted; GPU launches per product: %s\n",
            percent_text(snapshot->offload.wasted).s,
            settings_is(&snapshot->resolved, KNOB_BATCH, "padded") ? "numbers" : "blocks",
            count_text(snapshot->offload.launches).s);
  if (!is_assembled(facts)) return;
  fprintf(out, "%s triangles; %s dense and %s low-rank submatrices (leaves); error %.1e\n",
          count_text(matrix->panels).s, count_text(matrix->dense_leaves).s,
          count_text(matrix->low_rank_leaves).s, matrix->error);
  fprintf(out, "stored in %s of the full matrix's memory; assembled in %s\n",
          share_of_full_matrix(snapshot).s, seconds_text(matrix->assembly_seconds).s);
  if (is_packed(&snapshot->asked))
    fprintf(out,
            "packed into %.1f bits per number; compare it with other types by time, not GB/s\n",
            bits_per_number(matrix->bytes, matrix->numbers));
  if (solver->converged)
    fprintf(out, "charge %.6g%s after %d iterations; true residual %.1e\n", solver->charge,
            isnan(solver->known_charge)
                ? ""
                : text(" (the ideal body's is %.6g)", solver->known_charge).s,
            (int)solver->iterations, solver->residual);
}

static Text caption(const Snapshot *snapshot) {
  const HMatrixFacts *facts = snapshot->facts;
  if (is_solved(facts))
    return text("charge %.6g in %d iterations", facts->solver.charge,
                (int)facts->solver.iterations);
  if (!is_assembled(facts)) return (Text){""};
  return text("%s triangles, error %.1e", count_text(facts->matrix.panels).s, facts->matrix.error);
}

const Facts hmatrix_facts = {.size = sizeof(HMatrixFacts),
                             .fields = fields,
                             .plan = from_plan,
                             .describe = describe,
                             .caption = caption};
