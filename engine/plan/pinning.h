// The orders in which threads take CPUs. Only usable CPUs ever appear.
#pragma once

#include "engine/machine/machine.h"
#include "engine/plan/knobs.h"

enum { THREAD_LIMIT = 4096 };

typedef struct {
  int count;
  int ids[ID_LIMIT];
} CpuOrder;

// `PIN_SPREAD` and `PIN_CLOSE` depend on the number of threads, so here they are as `PIN_CORES`.
void pin_order(const Machine *machine, Pin pin, uint64_t seed, CpuOrder *order);
// `PIN_SPREAD` or `PIN_CLOSE`: a CPU for each thread, as OpenMP binds them with OMP_PLACES=cores.
void pin_as_openmp(const Machine *machine, Pin pin, int threads, CpuOrder *order);
// The place that OMP_PROC_BIND=spread gives to a thread.
int place_when_spread(int thread, int threads, int places);
// The usable CPUs of one socket, domain or cache: `PIN_CORES` or `PIN_COMPACT` within it. `nth`
// counts only the groups that have usable CPUs.
void pin_order_within(const Machine *machine, Pin pin, Level level, int nth, CpuOrder *order);

// A CPU list, or a likwid expression.
bool pin_parse(const Machine *machine, const char *written, CpuOrder *order, Error *error);
