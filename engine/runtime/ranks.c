#include "engine/runtime/ranks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void share_with_no_one(Communicator communicator, void *all, const int *sizes,
                              const int *places) {
  (void)communicator, (void)all, (void)sizes, (void)places;
}

static void leave_it_to_the_caller(int status, const char *message) { (void)status, (void)message; }

static Ranks present = {{0, 0}, {1, 1}, share_with_no_one, leave_it_to_the_caller};

const Ranks *ranks(void) { return &present; }
void ranks_adopt(const Ranks *others) { present = *others; }
bool ranks_are_of_mpi(void) { return present.share != share_with_no_one; }

static char *collect(Communicator communicator, const void *own, const int *sizes, int *places) {
  int count = present.count[communicator], index = present.index[communicator];
  places[0] = 0;
  for (int i = 0; i < count; i++) places[i + 1] = places[i] + sizes[i];
  char *all = allocate(places[count] + 1, 1);
  if (sizes[index]) memcpy(all + places[index], own, (size_t)sizes[index]);
  present.share(communicator, all, sizes, places);
  return all;
}

void *ranks_collect(Communicator communicator, const void *own, size_t size) {
  int count = present.count[communicator], *sizes = allocate(2 * (int64_t)count + 1, sizeof(int));
  for (int i = 0; i < count; i++) sizes[i] = (int)size;
  void *all = collect(communicator, own, sizes, sizes + count);
  free(sizes);
  return all;
}

char *ranks_collect_uneven(Communicator communicator, const void *own, size_t size, int *places) {
  int *sizes = ranks_collect(communicator, &(int){(int)size}, sizeof(int));
  char *all = collect(communicator, own, sizes, places);
  free(sizes);
  return all;
}

void ranks_take_largest(double *numbers, int count) {
  if (rank_count() == 1) return;
  double *all = ranks_collect(COMM_JOB, numbers, (size_t)count * sizeof *numbers);
  for (int i = 0; i < count * rank_count(); i++)
    numbers[i % count] = fmax(numbers[i % count], all[i]);
  free(all);
}
