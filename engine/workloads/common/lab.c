#include "engine/workloads/common/lab.h"

#include "engine/runtime/placement.h"

#include <stdlib.h>
#include <string.h>

enum { FEWEST_SAMPLES = 1024, SAMPLES_PER_THREAD = 16 };

void lab_announce(Lab *lab, const char *activity, int64_t steps) {
  lab->activity = activity;
  lab->activity_began = clock_now();
  lab->steps_expected = steps;
  lab->steps_done = 0;
  if (lab->supervisor.heartbeat) lab->supervisor.heartbeat(lab->supervisor.context);
}

FreeMemory lab_free_memory(const Lab *lab) {
  FreeMemory now = memory_available();
  return lab->machine->rank.neighbours && lab->machine->limits.memory.bytes < now.bytes
             ? lab->machine->limits.memory
             : now;
}

bool lab_has_room(Lab *lab, double bytes) {
  Machine now = *lab->machine;
  now.limits.memory = lab_free_memory(lab);
  now.nodes = allocate(now.node_count, sizeof(Node));
  for (int node = 0; node < now.node_count; node++) {
    now.nodes[node] = lab->machine->nodes[node];
    now.nodes[node].available_bytes = node_available_bytes(now.nodes[node].id);
  }
  bool fits = plan_fits(&now, lab->plan, bytes, &lab->error);
  free(now.nodes);
  return fits;
}

Region *lab_array(Lab *lab, const char *name, int64_t bytes) {
  Region *region = region_map_array(lab->machine, lab->plan, lab->array_count, bytes, &lab->error);
  if (!region) return NULL;
  region->name = name;
  region_add_samples(region, MAX(FEWEST_SAMPLES, SAMPLES_PER_THREAD * lab->plan->threads),
                     lab->machine->node_count);
  return lab->arrays[lab->array_count++] = region;
}

LoopShape lab_loop_shape(const Lab *lab, int64_t unit, int64_t longest) {
  const Plan *plan = lab->plan;
  return (LoopShape){plan->schedule, plan->threads, plan->chunk, unit, longest, plan->borders};
}

typedef struct {
  Job *job;
  void *context;
} Driving;

static void drive(Worker *worker, void *context) {
  const Driving *driving = context;
  if (!worker->index) driving->job(worker, driving->context);
}

bool lab_drive(Lab *lab, Job *job, void *context) {
  return team_run(lab->team, drive, &(Driving){job, context}) &&
         offload_sound(lab->offload, &lab->error);
}

typedef struct {
  Offload *offload;
  GpuStep *launch;
  void *state;
} Launching;

static void step_on_gpu(Worker *worker, void *context) {
  const Launching *launching = context;
  (void)worker;
  offload_step(launching->offload, launching->launch, launching->state);
}

bool lab_step(Lab *lab, Job *step, GpuStep *launch, void *state) {
  return lab->offload ? lab_drive(lab, step_on_gpu, &(Launching){lab->offload, launch, state})
                      : team_run(lab->team, step, state);
}

typedef struct {
  Lab *lab;
  Loop *loop, *claims; // the second may be NULL
  int64_t count;
  Fill *fill;
  void *context;
  atomic_int failure;
} Filling;

// Without this, a page on the border of two parts would go to whichever thread came first.
static void claim_border_pages(const Filling *filling, const Worker *worker) {
  const Lab *lab = filling->lab;
  Cursor cursor = loop_begin(filling->claims, worker, worker->position, filling->count);
  for (Range range; loop_next(&cursor, &range);)
    for (int i = lab->filled_count; i < lab->array_count; i++)
      if (!lab->arrays[i]->uneven)
        region_claim_ends(lab->arrays[i],
                          range_scaled(range, lab->arrays[i]->bytes / filling->count));
}

static void fill_own_part(Worker *worker, void *context) {
  Filling *filling = context;
  Lab *lab = filling->lab;
  Policy previous;
  int failure = placement_enter(lab->machine, lab->plan, &previous);
  if (failure) filling->failure = failure;
  if (filling->claims) claim_border_pages(filling, worker);
  // All start together, or under a dynamic schedule the first to wake would touch everything.
  if (worker_meet(worker) && !filling->failure &&
      (lab->plan->touch != TOUCH_SERIAL || !worker->index)) {
    int member = lab->plan->touch == TOUCH_SERIAL ? 0 : worker->position;
    Cursor cursor = loop_begin(filling->loop, worker, member, filling->count);
    for (Range range; loop_next(&cursor, &range); lab->steps_done += range_length(range))
      filling->fill(filling->context, range);
  }
  placement_leave(&previous);
}

// The parts that the threads have in every step, or NULL if there are none to claim. To claim all
// the chunks of data that is being moved would hold it twice.
static Loop *fixed_parts(LoopShape shape, bool moving) {
  if (shape.schedule == SCHEDULE_STEAL) shape.chunk = CHUNK_BLOCK;
  if (shape.members == 1 || shape.schedule == SCHEDULE_DYNAMIC ||
      shape.schedule == SCHEDULE_GUIDED || (moving && shape.chunk > 0))
    return NULL;
  shape.schedule = SCHEDULE_STATIC;
  shape.longest = INT64_MAX;
  return loop_create(shape);
}

static bool touch_first(Lab *lab, LoopShape shape, bool moving, int64_t count, Fill *fill,
                        void *context) {
  if (lab->plan->touch == TOUCH_SERIAL)
    shape = (LoopShape){SCHEDULE_STATIC, 1, CHUNK_BLOCK, shape.unit, shape.longest};
  Filling filling = {.lab = lab,
                     .loop = loop_create(shape),
                     .claims = fixed_parts(shape, moving),
                     .count = count,
                     .fill = fill,
                     .context = context};
  lab_announce(lab, "placing the pages", count);
  bool filled = team_run(lab->team, fill_own_part, &filling);
  loop_free(filling.loop);
  loop_free(filling.claims);
  for (; lab->filled_count < lab->array_count; lab->filled_count++)
    placement_hold(lab->plan, lab->arrays[lab->filled_count]);
  return filled && (!filling.failure ||
                    fail(&lab->error, "Linux refused --touch %s: %s",
                         settings_get(&lab->plan->asked, KNOB_TOUCH), strerror(filling.failure)));
}

bool lab_fill(Lab *lab, LoopShape shape, int64_t count, Fill *fill, void *context) {
  return touch_first(lab, shape, false, count, fill, context);
}

bool lab_move(Lab *lab, LoopShape shape, int64_t count, Fill *move, void *context) {
  return touch_first(lab, shape, true, count, move, context);
}
