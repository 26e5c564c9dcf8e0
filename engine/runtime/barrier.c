#include "engine/runtime/barrier.h"

#include "engine/runtime/futex.h"

#include <stdlib.h>

enum { SPINS_PER_CLOCK = 64 };

// Prefetchers fetch lines in pairs, so the word that is watched keeps two away from the counter.
typedef struct Gate {
  alignas(CACHE_LINE) atomic_int arrived;
  int members;
  struct Gate *next; // NULL at the root
  char spacing[2 * CACHE_LINE];
  alignas(CACHE_LINE) atomic_uint round; // its lowest bit says "cancelled"
  atomic_int sleepers;
  char more_spacing[CACHE_LINE];
} Gate;

struct Barrier {
  Range members;
  Gate **first_gates; // of each member
  Gate *gates;
  int gate_count;
};

static void build(Barrier *barrier, const Border *borders, Range threads, Gate *next) {
  if (range_length(threads) == 1) {
    barrier->first_gates[threads.begin - barrier->members.begin] = next;
    return;
  }
  Range branches[MOST_BRANCHES];
  Gate *gate = &barrier->gates[barrier->gate_count++];
  gate->next = next;
  gate->members = borders_branch(borders, threads, branches);
  for (int i = 0; i < gate->members; i++) build(barrier, borders, branches[i], gate);
}

Barrier *barrier_create(const Border *borders, Range members) {
  Barrier *barrier = allocate(1, sizeof *barrier);
  *barrier = (Barrier){.members = members,
                       .first_gates = allocate(range_length(members), sizeof(Gate *)),
                       .gates = allocate(range_length(members), sizeof(Gate))};
  build(barrier, borders, members, NULL);
  return barrier;
}

void barrier_free(Barrier *barrier) {
  if (!barrier) return;
  free(barrier->first_gates);
  free(barrier->gates);
  free(barrier);
}

// Leaves the core to its SMT siblings, and the line alone, for some tens of cycles.
static void relax(void) {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("isb"); // most cores take `yield` for a nop
#endif
}

static bool spin_for_change(Gate *gate, unsigned round, double seconds) {
  for (double deadline = 0; seconds > 0;) {
    for (int i = 0; i < SPINS_PER_CLOCK; i++) {
      if (atomic_load_explicit(&gate->round, memory_order_acquire) != round) return true;
      relax();
    }
    double now = clock_now();
    if (deadline == 0) deadline = now + seconds;
    if (now > deadline) break;
  }
  return false;
}

static void sleep_for_change(Gate *gate, unsigned round) {
  gate->sleepers++;
  while (gate->round == round) futex_wait(&gate->round, round, NULL);
  gate->sleepers--;
}

static bool pass(Gate *gate, const Worker *worker, Serial *serial, void *context) {
  if (!gate) {
    if (serial) serial(context);
    return !worker_cancelled(worker);
  }
  unsigned round = atomic_load_explicit(&gate->round, memory_order_relaxed);
  if (++gate->arrived < gate->members) {
    if (!spin_for_change(gate, round, worker->spin_seconds)) sleep_for_change(gate, round);
    return !(atomic_load_explicit(&gate->round, memory_order_relaxed) & 1);
  }
  atomic_store_explicit(&gate->arrived, 0, memory_order_relaxed);
  bool going = pass(gate->next, worker, serial, context);
  gate->round = (round | 1) + 1 + !going;
  if (gate->sleepers) futex_wake_all(&gate->round);
  return going;
}

bool barrier_wait(Barrier *barrier, Worker *worker, Serial *serial, void *context) {
  Gate *gate = barrier->first_gates[worker->position - barrier->members.begin];
  if (!gate) return pass(NULL, worker, serial, context);
  Activity interrupted =
      worker_turn_to(worker, worker->activity == ACTIVITY_MPI ? ACTIVITY_MPI : ACTIVITY_BARRIER);
  bool going = pass(gate, worker, serial, context);
  worker_turn_to(worker, interrupted);
  return going;
}
