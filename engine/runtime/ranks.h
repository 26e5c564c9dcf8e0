// The processes of a job. There is only this one, unless `main` hands in those of MPI.
//
// All that are in a communicator must make the same calls in the same order, one thread at a time.
#pragma once

#include "engine/base/basics.h"

typedef enum { COMM_JOB, COMM_HOST, COMMUNICATOR_COUNT } Communicator;

typedef struct {
  int index[COMMUNICATOR_COUNT], count[COMMUNICATOR_COUNT];
  // Each has filled its own part of `all`, and then has everyone's. Sizes and places count bytes.
  void (*share)(Communicator communicator, void *all, const int *sizes, const int *places);
  // Has one rank print the message, and ends them all. It returns only where there is no other.
  void (*give_up)(int status, const char *message);
} Ranks;

const Ranks *ranks(void);
// Before there are threads.
void ranks_adopt(const Ranks *others);
// Even if there is only one.
bool ranks_are_of_mpi(void);

static inline int rank_index(void) { return ranks()->index[COMM_JOB]; }
static inline int rank_count(void) { return ranks()->count[COMM_JOB]; }

// Everyone's record, in the order of the ranks. The caller frees it.
void *ranks_collect(Communicator communicator, const void *own, size_t size);
// The same for records of any size, end to end. `places` gets where each begins, and the end.
char *ranks_collect_uneven(Communicator communicator, const void *own, size_t size, int *places);
// Each number becomes the largest that any rank of the job has.
void ranks_take_largest(double *numbers, int count);
