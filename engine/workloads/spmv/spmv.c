// spmv's knobs, its built-in matrices, its plan and its fields.
#include "engine/workloads/spmv/spmv.h"

#include "engine/plan/sizes.h"
#include "engine/workloads/spmv/market.h"
#include "kernels/random.h"

#include <math.h>

enum { MEAN_ROW = 32, MOST_CHUNKS = 4096 };

static bool check_matrix(const char *path, Error *error) {
  MarketMatrix *matrix = market_read(path, memory_available(), NULL, error);
  bool readable = matrix;
  market_free(matrix);
  return readable;
}

// clang-format off
static const Knob own_knobs[] = {
  {"rows", .key = 'k', .help = "The lengths of the matrix's rows", .must_agree = true,
    .shapes_built_in_data = true, .choices = {
    {"even", "32 entries in every row"},
    {"uneven", "as many in all, from 124 in the first row to 1 in the last"}}},
  {"matrix", .help = "The sparse matrix", .path = true, .has_own_size = true,
    .check_file = check_matrix, .free_form = "a Matrix Market file (.mtx)", .choices = {
    {"built-in", "a band matrix, with the rows that --rows gives it"}}},
  {0}};
// clang-format on

int64_t built_in_start(bool uneven, int64_t rows, int64_t row) {
  if (!uneven) return MEAN_ROW * row;
  double after = 1 - (double)row / (double)rows;
  return row + (int64_t)((MEAN_ROW - 1) * (double)rows * (1 - after * after * after * after));
}

// A row of n entries scatters them over n^2 columns round the diagonal. So long rows reach far, as
// the hubs of a graph do.
int32_t built_in_column(int64_t rows, int64_t row, int64_t nth, int64_t length) {
  int64_t offset = nth * length + random_below((uint64_t)nth, row, length);
  return (int32_t)CLAMP(row + offset - length * length / 2, 0, rows - 1);
}

static double entries_before(const Sparsity *sparsity, int64_t row) {
  double bands = ROW_BANDS * (double)row / (double)sparsity->rows;
  int band = MIN((int)bands, ROW_BANDS - 1);
  const float *before = sparsity->before + band;
  return (double)before[0] + (bands - band) * (double)(before[1] - before[0]);
}

// By their bytes: even an empty row has a start and a result.
double sparsity_share(const Sparsity *sparsity, Range rows) {
  double entries = 12 * (double)sparsity->entries;
  return (entries * (entries_before(sparsity, rows.end) - entries_before(sparsity, rows.begin)) +
          24 * (double)range_length(rows)) /
         (entries + 24 * (double)sparsity->rows);
}

// What a step counts.
static Work sparsity_work(const Sparsity *sparsity, Type type) {
  double entries = (double)sparsity->entries, word = type_bytes(type);
  return (Work){.flops = 2 * entries,
                .bytes = entries * (word + 4) + (double)sparsity->rows * (word + 8) +
                         (double)sparsity->columns * word};
}

// Of the thread with the most work, if each has one block of rows.
static double largest_block(const Plan *plan) {
  const Sparsity *sparsity = spmv_sparsity(plan);
  double largest = 0;
  for (int i = 0; i < plan->threads; i++)
    largest = fmax(
        largest, sparsity_share(sparsity, range_part(sparsity->rows, ROW_UNIT, i, plan->threads)));
  return largest;
}

// Chunks even the work out, but no thread ends before its largest one does.
static double busiest_share(const Plan *plan) {
  const Sparsity *sparsity = spmv_sparsity(plan);
  if (plan->chunk == CHUNK_BLOCK) return largest_block(plan);
  int64_t rows = sparsity->rows, threads = plan->threads,
          chunk = MAX(loop_chunk(plan->chunk, divide_up(rows, threads)), rows / MOST_CHUNKS);
  double largest = 1 / (double)threads;
  for (int64_t begin = 0, length; begin < rows; begin += length) {
    length = plan->schedule == SCHEDULE_GUIDED ? MAX((rows - begin) / 2 / threads, chunk) : chunk;
    largest = fmax(largest, sparsity_share(sparsity, (Range){begin, MIN(begin + length, rows)}));
  }
  return largest;
}

void spmv_demand(Plan *plan) {
  const Sparsity *sparsity = spmv_sparsity(plan);
  Work step = sparsity_work(sparsity, plan->type);
  plan->demand =
      (Demand){.size = sparsity->rows,
               .step = step,
               .access = ACCESS_STREAMS,
               .uneven = largest_block(plan) * plan->threads > NOTABLE_EXCESS &&
                         sparsity->rows >= 4 * (int64_t)ROW_UNIT * plan->threads,
               .modelled = true,
               .only_from_memory = true,
               .reads_only = true,
               .f32_arithmetic = plan->type == TYPE_F32,
               .uncounted_bytes = (double)sparsity->rows * type_bytes(plan->type) / step.bytes,
               .busiest_thread = {busiest_share(plan), "entries"}};
  // For the model, one array stands for all five.
  plan->array_count = 0;
  plan_add_array(plan, "matrix", llround(step.bytes / (double)sparsity->rows))->unit = ROW_UNIT;
  plan->demand.footprint = step.bytes;
  plan_weigh_chunks(plan);
}

// Where the columns of a row spread over more of x than L1 holds, each entry needs a line from L2.
static double gathered_bytes(const Machine *machine, const Plan *plan, bool uneven) {
  int64_t rows = spmv_sparsity(plan)->rows;
  double l1 = 2 * (double)cpu_bytes_within(machine->cpus, LEVEL_CORE), bytes = 0;
  for (int band = 0; band < ROW_BANDS; band++) {
    Range part = range_part(rows, 1, band, ROW_BANDS);
    double entries = (double)(built_in_start(uneven, rows, part.end) -
                              built_in_start(uneven, rows, part.begin)),
           length = entries / (double)MAX(range_length(part), 1);
    bytes += entries * CACHE_LINE * cache_miss_share(length * length * type_bytes(plan->type), l1);
  }
  return bytes;
}

static bool plan_file(Plan *plan, Error *error) {
  const Settings *asked = &plan->asked;
  if (!settings_is_default(asked, KNOB_SIZE))
    return refuse(error, asked, KNOB_SIZE, "a matrix file has its own size");
  if (!settings_is_default(asked, KNOB_ROWS))
    plan_note_inert(plan, KNOB_ROWS, text("--rows changes nothing: a file has its own rows."));
  plan->demand = (Demand){.footprint = NAN,
                          .access = ACCESS_STREAMS,
                          .modelled = true,
                          .lacking = "a matrix file, until it is read",
                          .reads_only = true};
  return true;
}

static bool plan_spmv(const Machine *machine, Plan *plan, Error *error) {
  if (plan->impl == IMPL_BLAS)
    return refuse(error, &plan->asked, KNOB_IMPL, "a BLAS library has no sparse matrices");
  if (!settings_is_default(&plan->asked, KNOB_MATRIX)) return plan_file(plan, error);
  const Sparsity one_row = {.rows = 1, .columns = 1, .entries = MEAN_ROW};
  int64_t rows;
  if (!plan_elements_like(machine, plan, (int64_t)sparsity_work(&one_row, plan->type).bytes,
                          (int64_t)sparsity_work(&one_row, TYPE_F64).bytes, &rows, error))
    return false;
  if (rows > INT32_MAX)
    return refuse(error, &plan->asked, KNOB_SIZE, "the limit is %s rows", count_text(INT32_MAX).s);
  bool uneven = !settings_is_default(&plan->asked, KNOB_ROWS);
  Sparsity *sparsity = spmv_sparsity(plan);
  *sparsity = (Sparsity){rows, rows, MEAN_ROW * rows, built_in_start(uneven, rows, 1)};
  for (int band = 0; band <= ROW_BANDS; band++)
    sparsity->before[band] = (float)((double)built_in_start(uneven, rows, rows * band / ROW_BANDS) /
                                     (double)sparsity->entries);
  spmv_demand(plan);
  plan->demand.reloads[FROM_L2] = gathered_bytes(machine, plan, uneven) / plan->demand.step.bytes;
  return true;
}

static const Field sparsity_fields[] = {
    FIELD(Sparsity, rows, FIELD_INT64, .label = "rows"),
    FIELD(Sparsity, columns, FIELD_INT64, .label = "columns"),
    FIELD(Sparsity, entries, FIELD_INT64, .label = "entries"),
    FIELD(Sparsity, longest_row, FIELD_INT64, .label = "entries in the longest row"),
    {0}};

static bool is_known(const void *sparsity) { return ((const Sparsity *)sparsity)->rows; }

static const Field fields[] = {{"spmv", FIELD_RECORD, .detail = sparsity_fields, .when = is_known},
                               {0}};

static void tell_sparsity(const Machine *machine, const Plan *plan, Snapshot *snapshot) {
  (void)machine;
  *(Sparsity *)snapshot->facts = *spmv_sparsity(plan);
}

const Facts spmv_facts = {.size = sizeof(Sparsity), .fields = fields, .plan = tell_sparsity};

const Workload spmv_workload = {
    .name = "spmv",
    .summary = "a sparse matrix (CSR) times a vector: imbalance",
    .metric = &metric_gflops,
    .knobs = own_knobs,
    .unused_knobs = KNOBS_OF_GPU_AND_BLAS,
    .sizes = "rows, or 512MiB",
    .plan = plan_spmv,
    .executor = &spmv_executor,
    .facts = &spmv_facts,
    .reasons = &spmv_reasons,
};
