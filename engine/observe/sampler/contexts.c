#include "engine/observe/sampler/contexts.h"

#include "engine/observe/sampler/source.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>

enum { MOST_CONTEXTS = 30000, MOST_CALLS = 3, STRETCH_BITS = 7 };
// With fewer, other threads may have missed a context by chance.
enum { SAMPLES_FOR_SERIAL = 8 };
static const double stray_share = 0.02;

// Where ranks have threads, each rank's main thread runs the serial code, and they count as one.
typedef enum { BY_LANE, BY_ROLE, WAY_COUNT } Way;
enum { MAIN_THREAD = -1 };

// Who runs some code, if that is nearly always the same.
typedef struct {
  int who;
  double own, others;
} Vote;

typedef struct Context {
  const struct Context *callee; // NULL for a loop, of which the others are the callers
  Code code;
  Function *function; // of the loop
  Vote through[WAY_COUNT], ending[WAY_COUNT];
  double seconds, samples, sample_times; // of those that end here
  // How often another lane had its last sample here a moment before.
  double meetings, last_time;
  int last_lane;
} Context;

struct Contexts {
  const Binaries *binaries;
  void *tree;
  Context **list;
  int count;
  double unfiled_seconds;
};

Contexts *contexts_create(const Binaries *binaries) {
  Contexts *contexts = allocate(1, sizeof *contexts);
  contexts->binaries = binaries;
  contexts->list = reallocate(NULL, MOST_CONTEXTS, sizeof(Context *));
  return contexts;
}

void contexts_free(Contexts *contexts) {
  tdestroy(contexts->tree, free);
  free(contexts->list);
  free(contexts);
}

static int compare_contexts(const void *left, const void *right) {
  const Context *a = left, *b = right;
  if (a->code != b->code) return a->code < b->code ? -1 : 1;
  if (a->callee != b->callee) return (uintptr_t)a->callee < (uintptr_t)b->callee ? -1 : 1;
  return (a->function->begin > b->function->begin) - (a->function->begin < b->function->begin);
}

// NULL if there is no more room.
static Context *context_of(Contexts *contexts, Context wanted) {
  Context **found = tfind(&wanted, &contexts->tree, compare_contexts);
  if (found || contexts->count == MOST_CONTEXTS) return found ? *found : NULL;
  Context *context = contexts->list[contexts->count++] = allocate(1, sizeof *context);
  *context = wanted;
  if (!tsearch(context, &contexts->tree, compare_contexts)) out_of_memory();
  return context;
}

static void cast(Vote *votes, const Lane *lane) {
  for (Way way = 0; way < WAY_COUNT; way++) {
    Vote *vote = &votes[way];
    int who = way == BY_ROLE && lane->tid == lane->pid ? MAIN_THREAD : lane->index;
    if (who != vote->who && vote->own <= 1) *vote = (Vote){who, 0, vote->others + vote->own};
    ++*(who == vote->who ? &vote->own : &vote->others);
  }
}

double *contexts_add(Contexts *contexts, const Lanes *lanes, const Spot *spot, const Sample *sample,
                     double seconds) {
  const Frames *frames = &sample->frames;
  const Binary *own = binary_at(contexts->binaries, spot->code);
  Code code = own ? spot->code : sample->event->registers[REGISTER_PC],
       loop = spot->around.loop ? spot->around.loop : code >> STRETCH_BITS << STRETCH_BITS;
  Context *context = context_of(contexts, (Context){.code = loop, .function = spot->function});
  if (!context) return &contexts->unfiled_seconds;
  const Vote *earlier = &context->through[BY_LANE];
  if (earlier->own > 0 && earlier->who != sample->lane->index &&
      (!own || own->kind == CODE_PROGRAM)) {
    sample->lane->shared_samples++;
    lanes->list[earlier->who]->shared_samples++;
  }
  cast(context->through, sample->lane);
  // A runtime, or a library's pool, calls the same code by other ways on the main thread.
  for (int i = 1, calls = 0; i < frames->count && calls < MOST_CALLS; i++) {
    CodeKind kind = code_kind(contexts->binaries, frames->code[i]);
    if (kind == CODE_THREADING) break;
    if (kind != CODE_PROGRAM ||
        (own && own->is_library && binary_at(contexts->binaries, frames->code[i]) == own))
      continue;
    Context *caller = context_of(contexts, (Context){context, frames->code[i], spot->function});
    if (!caller) break;
    context = caller;
    cast(context->through, sample->lane);
    calls++;
  }
  if (!frames->skipped) cast(context->ending, sample->lane);
  context->meetings += context->last_lane != sample->lane->index && context->samples > 0 &&
                       seconds - context->last_time < 1.25 * lanes->tick_seconds;
  context->last_lane = sample->lane->index;
  context->last_time = seconds;
  context->samples++;
  context->sample_times += seconds;
  return &context->seconds;
}

static bool has_one_runner(const Context *context, Way way) {
  const Vote *vote = &context->through[way];
  double strays = stray_share * vote->own;
  if (vote->others > strays || (way == BY_ROLE && vote->who != MAIN_THREAD)) return false;
  // The main thread calls a worker's function from main, where the worker's own calls end.
  for (const Context *inner = context->callee; inner; inner = inner->callee) {
    const Vote *ending = &inner->ending[way];
    if (ending->others + (ending->who == vote->who ? 0 : ending->own) > strays + 1) return false;
  }
  while (vote->own < SAMPLES_FOR_SERIAL && context->callee) {
    context = context->callee;
    vote = &context->through[way];
    if (vote->others > stray_share * vote->own) return false;
  }
  return vote->own >= SAMPLES_FOR_SERIAL || function_is_of(context->function, vote->who);
}

// How the run is judged.
typedef struct {
  Way way;
  double wall_seconds;
  bool crowded; // threads wait for a CPU, and so take turns at anything
} Run;

// Of a function's samples, the share of all threads but the busiest.
static double share_of_lesser_lanes(const Function *function) {
  const LaneCounts *counts = &function->lanes;
  double all = 0;
  for (int i = 0; i < counts->length; i++) all += counts->of[i];
  return all > 0 ? 1 - counts->of[counts_top(counts)] / all : 1;
}

// As in omp single: several threads run it, but far more seldom at once than chance would have it.
static bool is_taken_in_turns(const Context *context, const Run *run) {
  const Vote *vote = &context->through[BY_LANE];
  // The vote may have gone to a thread with little work, and the rest cannot meet more often than
  // that.
  double others = context->seconds * fmin(vote->others / (vote->own + vote->others),
                                          share_of_lesser_lanes(context->function)),
         by_chance = context->samples * fmin(others / run->wall_seconds, 1);
  return run->way == BY_LANE && !run->crowded && by_chance >= 12 &&
         context->meetings < 0.25 * by_chance;
}

static bool is_serial(const Context *context, const Run *run) {
  return context->samples > 0 &&
         (has_one_runner(context, run->way) || is_taken_in_turns(context, run));
}

// Each lane gets its part, as far as the function's samples tell.
static void give_to_lanes(const Context *context, const Lanes *lanes) {
  const LaneCounts *counts = &context->function->lanes;
  int first = context->through[BY_LANE].who;
  const Vote *vote = &context->through[BY_LANE];
  double rest = has_one_runner(context, BY_LANE)
                    ? 0
                    : context->seconds * vote->others / (vote->own + vote->others),
         all = 0;
  lanes->list[first]->serial_seconds += context->seconds - rest;
  for (int i = 0; rest > 0 && i < counts->length; i++) all += i == first ? 0 : counts->of[i];
  for (int i = 0; all > 0 && i < counts->length; i++)
    if (i != first) lanes->list[i]->serial_seconds += rest * counts->of[i] / all;
}

static bool is_main(const Lane *lane) { return lane->named_tid == lane->named_pid; }

// Returns how many main threads share the serial work, or 0 if lanes are told apart.
static int count_main_threads(const Lanes *lanes, double wall_seconds) {
  int mains = 0, members = 0;
  EACH_LANE (lane, lanes) {
    bool member = lane_is_member(lanes, lane, wall_seconds);
    members += member;
    mains += member && is_main(lane);
  }
  return mains > 1 && members > mains ? mains : 0;
}

// Threads that run different code at the same time are not serial. Returns the share that remains.
static double limit_to_time_alone(const Lanes *lanes, int mains, double wall_seconds) {
  double before = 0, after = 0;
  EACH_LANE (lane, lanes) {
    double others = 0;
    if (!(lane->serial_seconds > 0)) continue;
    for (int i = 0; i < lanes->count; i++) {
      const Lane *other = lanes->list[i];
      double run =
          other->seconds[DOING_WORK] + other->seconds[DOING_SPIN] + other->seconds[DOING_MPI];
      if (other != lane && !(mains && is_main(other)) && run > 0)
        others = fmax(others, other->seconds[DOING_WORK] * (1 + other->waiting_seconds / run));
    }
    before += lane->serial_seconds;
    double alone = fmax(wall_seconds - others, 0); // an estimate too, so it gets some slack
    if (lane->serial_seconds > 1.3 * alone) lane->serial_seconds = alone;
    lane->serial_seconds = fmin(lane->serial_seconds, lane->seconds[DOING_WORK]);
    after += lane->serial_seconds;
  }
  return before > 0 ? after / before : 0;
}

// The call that makes it serial, if the function is a library's or has parallel uses too.
static CodePlace place_of(const Contexts *contexts, const Functions *functions,
                          const Context *context) {
  const Function *function = context->function;
  bool own = code_kind(contexts->binaries, function->begin) == CODE_PROGRAM;
  if (!context->callee || (own && function->serial_seconds > 0.9 * function->seconds))
    return function_place(functions, function);
  while (context->callee->callee) context = context->callee;
  return source_place_of(contexts->binaries, context->code, true);
}

void contexts_find_serial(const Contexts *contexts, const Functions *functions, const Lanes *lanes,
                          ProgramView *program) {
  int mains = count_main_threads(lanes, program->wall_seconds);
  double waiting = 0;
  EACH_LANE (lane, lanes) waiting += lane->waiting_seconds;
  Run run = {mains ? BY_ROLE : BY_LANE, program->wall_seconds,
             waiting > 0.15 * lanes_run_seconds(lanes)};
  double seconds = 0, times = 0;
  for (int i = 0; i < contexts->count; i++)
    contexts->list[i]->function->seconds = contexts->list[i]->function->serial_seconds = 0;
  EACH_LANE (lane, lanes) lane->serial_seconds = 0;
  for (int i = 0; i < contexts->count; i++) {
    const Context *context = contexts->list[i];
    context->function->seconds += context->seconds;
    if (!is_serial(context, &run)) continue;
    if (!mains) give_to_lanes(context, lanes);
    seconds += context->seconds;
    times += context->seconds * context->sample_times / context->samples;
  }
  EACH_LANE (lane, lanes)
    if (mains && is_main(lane)) lane->serial_seconds = seconds / mains;
  double remains = limit_to_time_alone(lanes, mains, program->wall_seconds);
  for (int i = 0; i < contexts->count; i++)
    if (is_serial(contexts->list[i], &run))
      contexts->list[i]->function->serial_seconds += remains * contexts->list[i]->seconds;
  const Context *most = NULL;
  for (int i = 0; i < contexts->count; i++) {
    const Context *context = contexts->list[i];
    if (!(context->seconds > 0) || !is_serial(context, &run)) continue;
    if (!most) most = context;
    double lead = context->function->serial_seconds - most->function->serial_seconds;
    if (lead > 0 || (lead == 0 && context->seconds > most->seconds)) most = context;
  }
  if (!most) return;
  program->serial_place = place_of(contexts, functions, most);
  program->serial_in_turns = !has_one_runner(most, run.way);
  program->serial_middle = times / seconds / program->wall_seconds;
}
