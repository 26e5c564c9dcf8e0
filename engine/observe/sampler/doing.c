#include "engine/observe/sampler/doing.h"

// The code around a call of sched_yield only waits, even in a library without symbols.
static bool is_near_yield(const Yields *yields, Code code, Code bytes) {
  for (int i = 0; code && i < COUNT_OF(yields->calls); i++)
    if (yields->calls[i] && code - yields->calls[i] + bytes <= 2 * bytes) return true;
  return false;
}

// The innermost frames decide, up to the first that is the program's own.
Tick doing_of(Yields *yields, const Binaries *binaries, const Sample *sample) {
  enum { WAITING_BYTES = 48 };
  const Code *code = sample->frames.code;
  bool yielding = !sample->around->computing && is_near_yield(yields, *code, WAITING_BYTES);
  Tick tick = {sample->around->only_waits || yielding ? DOING_SPIN : DOING_WORK,
               sample->event->in_kernel, yielding};
  for (int i = 0; i < sample->frames.count; i++) {
    CodeKind kind = code_kind(binaries, code[i]);
    if (kind == CODE_PROGRAM && i == 1 && tick.calls_kernel && !is_near_yield(yields, code[i], 0))
      yields->calls[yields->count++ % COUNT_OF(yields->calls)] = code[i];
    if (kind == CODE_PROGRAM) break;
    // Further out, a runtime has only called a region that ends in a library's function.
    if (kind == CODE_THREADING && i > 0 && tick.doing == DOING_WORK) break;
    tick.calls_kernel |= kind == CODE_YIELD;
    if (kind == CODE_CLOCK) tick.doing = DOING_WORK;
    if (kind == CODE_MPI) tick.doing = DOING_MPI;
    if ((kind == CODE_THREADING || kind == CODE_YIELD) && tick.doing == DOING_WORK)
      tick.doing = DOING_SPIN;
  }
  return tick;
}
