// A barrier is a tree of gates that follows the caches, NUMA nodes and sockets. The last thread to
// reach a gate goes on to the next, and opens it on its way back. So no cache line is shared by
// more than a few threads, and few cross the machine.
//
// Threads spin briefly and then sleep, because teams are oversubscribed on purpose.
#pragma once

#include "engine/runtime/worker.h"

// For the workers at these positions. `borders` may be NULL.
Barrier *barrier_create(const Border *borders, Range members);
void barrier_free(Barrier *barrier);

typedef void Serial(void *context);

// Waits for all members. The last to come first runs `serial`, unless that is NULL.
//
// False means that the job is cancelled. All members get the same answer, so they can leave
// together; a worker must never skip a barrier that others may be waiting at.
bool barrier_wait(Barrier *barrier, Worker *worker, Serial *serial, void *context);

static inline bool worker_meet(Worker *worker) {
  return barrier_wait(worker->everyone, worker, NULL, NULL);
}
