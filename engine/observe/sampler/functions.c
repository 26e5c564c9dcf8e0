#include "engine/observe/sampler/functions.h"

#include "engine/observe/sampler/source.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SPOTS = 30000, MOST_FUNCTIONS = 8000, SPOTS_FOR_A_LINE = 6, SERIAL_HOTSPOTS = 4 };
enum { LEAST_SAMPLES = 3 };

struct Functions {
  const Binaries *binaries;
  Walker *walker;
  double large_bytes;
  void *spot_tree, *function_tree;
  int spot_count, count;
  Function *list[MOST_FUNCTIONS + 1];
  Trace *traces;
  int trace_count;
};

// Both spots and functions begin with their code.
static int compare_codes(const void *left, const void *right) {
  Code a = *(const Code *)left, b = *(const Code *)right;
  return (a > b) - (a < b);
}

Functions *functions_create(const Binaries *binaries, Walker *walker, double large_bytes) {
  Functions *functions = allocate(1, sizeof *functions);
  functions->binaries = binaries;
  functions->walker = walker;
  functions->large_bytes = large_bytes;
  return functions;
}

void functions_free(Functions *functions) {
  for (int i = 0; i < functions->count; i++) {
    free(functions->list[i]->lanes.of);
    free(functions->list[i]->sweeps.streams);
  }
  tdestroy(functions->spot_tree, free);
  tdestroy(functions->function_tree, free);
  free(functions->traces);
  free(functions);
}

static Function *function_from(Functions *functions, Code begin) {
  Function **found = tfind(&begin, &functions->function_tree, compare_codes);
  if (found) return *found;
  if (begin && functions->count >= MOST_FUNCTIONS) return function_from(functions, 0);
  Function *function = functions->list[functions->count++] = allocate(1, sizeof *function);
  function->begin = begin;
  if (!tsearch(function, &functions->function_tree, compare_codes)) out_of_memory();
  return function;
}

Spot *functions_spot(Functions *functions, Code code) {
  Spot **found = tfind(&code, &functions->spot_tree, compare_codes);
  if (found) return *found;
  const Symbol *symbol = symbol_at(functions->binaries, code);
  const Binary *binary = binary_at(functions->binaries, code);
  Function *function = function_from(functions, symbol ? symbol->begin : binary ? binary->base : 0);
  if (functions->spot_count >= MOST_SPOTS && function->spots) return function->spots;
  Spot *spot = allocate(1, sizeof *spot);
  *spot = (Spot){code, function, function->spots, walker_survey(functions->walker, code)};
  function->spots = spot;
  functions->spot_count++;
  if (!tsearch(spot, &functions->spot_tree, compare_codes)) out_of_memory();
  return spot;
}

static Trace *trace_of(Functions *functions, int lane) {
  if (lane >= functions->trace_count)
    functions->traces = reallocate(functions->traces, lane + 1, sizeof(Trace));
  while (functions->trace_count <= lane) functions->traces[functions->trace_count++] = (Trace){0};
  return &functions->traces[lane];
}

static void add_evidence(Functions *functions, Spot *spot, const Sample *sample) {
  Function *function = spot->function;
  const Surroundings *around = sample->around;
  double bytes = 0;
  bool erratic = false, stalls = false;
  for (const Use *use = sample->uses; use < sample->uses + sample->use_count; use++) {
    bool large = use->bytes >= functions->large_bytes;

    erratic |= large && use->erratic;
    // A large block may be many small arrays, of which one load only ever reads one.
    uint64_t offset = use->address - use->block;
    bool jumps =
        use->vague ? use->is_variable
                   : fabs((double)offset - (double)spot->stalled_at) >= functions->large_bytes / 8;
    stalls |= large && use->stalls && jumps;
    if (use->stalls) spot->stalled_at = offset;
    bytes += use->bytes;
  }
  function->data_bytes += bytes;
  bool far = bytes >= functions->large_bytes / 4; // past the L2
  bool dense = around->computing >= 8 && 2 * around->computing >= 3 * around->accesses;
  function->decoded++;
  function->scattered += stalls;
  function->arithmetic += code_kind(functions->binaries, sample->frames.code[0]) == CODE_MATH ||
                          (sample->accesses.complete && !far) || (dense && !erratic);
  if (around->loop) {
    function->moving +=
        far && !around->is_slow && sample->accesses.steps <= 4 * sample->accesses.count;
    function->computing += (double)around->computing / around->instructions;
    function->vector += (double)around->vector / around->instructions;
  }
  sweeps_add(&function->sweeps, trace_of(functions, sample->lane->index), sample,
             functions->large_bytes / 8);
}

void functions_add(Functions *functions, Spot *spot, const Sample *sample) {
  Function *function = spot->function;
  counts_add(&function->lanes, sample->lane->index);
  if (sample->event->in_kernel) return;
  spot->samples++;
  function->samples++;
  if (sample->accesses.count || sample->accesses.complete) add_evidence(functions, spot, sample);
}

bool function_is_of(const Function *function, int lane) {
  double all = 0;
  for (int i = 0; i < function->lanes.length; i++) all += function->lanes.of[i];
  return lane >= 0 && lane < function->lanes.length && function->lanes.of[lane] >= 0.98 * all;
}

static const Spot *hottest_spot(const Functions *functions, const Function *function) {
  Spot *top[SPOTS_FOR_A_LINE + 1] = {0};
  for (Spot *spot = function->spots; spot; spot = spot->next) {
    int rank = SPOTS_FOR_A_LINE;
    for (; rank && (!top[rank - 1] || top[rank - 1]->samples < spot->samples); rank--)
      top[rank] = top[rank - 1];
    top[rank] = spot;
  }
  const Spot *hottest = NULL;
  int64_t most = -1;
  for (int i = 0; i < SPOTS_FOR_A_LINE && top[i]; i++) {
    if (!top[i]->placed) top[i]->place = source_place_of(functions->binaries, top[i]->code, false);
    top[i]->placed = true;
    int64_t samples = 0;
    for (int j = 0; j <= i; j++)
      samples += top[j]->place.at == top[i]->place.at ? top[j]->samples : 0;
    if (samples <= most || (hottest && hottest->place.at && !top[i]->place.at)) continue;
    most = samples;
    hottest = top[i];
  }
  return hottest;
}

CodePlace function_place(const Functions *functions, const Function *function) {
  const Spot *spot = hottest_spot(functions, function);
  return spot ? source_place_of(functions->binaries, spot->code, true) : (CodePlace){0};
}

static Hotspot describe(const Functions *functions, const Function *function, const Lanes *lanes,
                        const ProgramView *program) {
  const Binary *binary = binary_at(functions->binaries, function->begin);
  int top = counts_top(&function->lanes);
  Hotspot hotspot = unknown_hotspot;
  hotspot.place = hottest_spot(functions, function)->place;
  hotspot.object = binary ? binary->name : NULL;
  hotspot.is_own = binary && binary->kind == CODE_PROGRAM;
  hotspot.samples = function->samples;
  hotspot.share = (double)function->samples / (double)program->samples;
  hotspot.work = function->seconds / program->wall_seconds;
  hotspot.serial = function->serial_seconds > function->seconds / 2;
  hotspot.only_tid = function_is_of(function, top) ? lanes->list[top]->named_tid : 0;
  if (function->decoded < SAMPLES_FOR_A_PART) return hotspot;
  hotspot.data_bytes = function->data_bytes / (double)function->decoded;
  hotspot.streamed_gbs = sweeps_gbs(&function->sweeps);
  hotspot.moving = (double)function->moving / (double)function->samples;
  hotspot.scattered =
      sweeps_creep(&function->sweeps) ? 0 : (double)function->scattered / (double)function->samples;
  hotspot.arithmetic = (double)function->arithmetic / (double)function->samples;
  if (function->computing >= 0.1 * (double)function->samples)
    hotspot.vectorised = function->vector / function->computing;
  return hotspot;
}

static int compare_samples(const void *left, const void *right) {
  int64_t a = (*(Function *const *)left)->samples, b = (*(Function *const *)right)->samples;
  return (a < b) - (a > b);
}

// By how much its busiest thread is above the team's mean, in seconds.
static double unevenness(const Function *function, int team) {
  int top = counts_top(&function->lanes);
  double all = 0;
  for (int i = 0; i < function->lanes.length; i++) all += function->lanes.of[i];
  if (top < 0) return 0;
  double serial = function->serial_seconds,
         most = function->seconds * function->lanes.of[top] / all;
  return (most - serial) - (function->seconds - serial) / team;
}

void functions_report(Functions *functions, const Lanes *lanes, ProgramView *program) {
  qsort(functions->list, (size_t)functions->count, sizeof(Function *), compare_samples);
  const Function *uneven = NULL;
  double most = 0;
  for (int i = 0; i < functions->count; i++) {
    const Function *function = functions->list[i];
    // Beside many threads, a serial function has few of the samples but much of the time.
    bool is_serial = function->serial_seconds >= 0.02 * program->wall_seconds,
         has_room = program->hotspot_count < MOST_HOTSPOTS - (is_serial ? 0 : SERIAL_HOTSPOTS);
    if (has_room && function->samples >= LEAST_SAMPLES && program->samples >= SAMPLES_FOR_A_PART &&
        function->seconds >= 0.002 * program->wall_seconds)
      program->hotspots[program->hotspot_count++] = describe(functions, function, lanes, program);
    double excess = program->team > 1 ? unevenness(function, program->team) : 0;
    if (excess > most) uneven = function;
    most = fmax(most, excess);
  }
  if (uneven) program->uneven_place = function_place(functions, uneven);
}
