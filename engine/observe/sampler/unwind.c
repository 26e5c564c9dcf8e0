// libdwfl takes some ten microseconds for a stack. So its answers are kept with the places at which
// the return addresses lay, and one is used again for a stack that has the same words there.
#include "engine/observe/sampler/unwind.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SETS = 1024, WAYS = 6, IN_LINK_REGISTER = -1, ANY_THREAD = 1 };
static const double unwindings_a_second = 300, spare_unwindings = 2000;

typedef struct {
  Code function;
  Frames frames;
  int16_t offset[MOST_FRAMES]; // of each return address in the stack
} Known;

struct Unwinder {
  Binaries *binaries;
  bool attached;
  double allowance, last_time;
  unsigned misses;
  Known known[SETS][WAYS];

  // While libdwfl is at work:
  const Images *images;
  const Event *event;
  Known found;
};

Unwinder *unwinder_create(Binaries *binaries) {
  Unwinder *unwinder = calloc(1, sizeof *unwinder); // most of which is never touched
  if (!unwinder) out_of_memory();
  unwinder->binaries = binaries;
  return unwinder;
}

void unwinder_free(Unwinder *unwinder) { free(unwinder); }

// Arm may sign a return address in its highest bits.
static Code code_of_word(const Unwinder *unwinder, uint64_t word) {
  return images_code(unwinder->images, word & ((1ULL << 48) - 1));
}

static uint64_t word_at(const Event *event, int offset) {
  uint64_t word = 0;
  if (offset == IN_LINK_REGISTER)
    return REGISTER_LINK < 0 ? 0 : event->registers[MAX(REGISTER_LINK, 0)];
  if (offset + (int)sizeof word <= event->stack_bytes)
    memcpy(&word, event->stack + offset, sizeof word);
  return word;
}

// libdwfl sees one process, which has every file at its own range.
static bool read_word(Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *result, void *context) {
  const Unwinder *unwinder = context;
  const Event *event = unwinder->event;
  uint64_t offset = address - event->registers[REGISTER_SP];
  (void)dwfl;
  if (offset >= STACK_BYTES || (int)(offset + sizeof *result) > event->stack_bytes) return false;
  uint64_t word = word_at(event, (int)offset);
  Code code = code_of_word(unwinder, word);
  *result = code ? code : word;
  return true;
}

static bool set_registers(Dwfl_Thread *thread, void *context) {
  const Unwinder *unwinder = context;
  Dwarf_Word registers[REGISTER_COUNT];
  for (int i = 0; i < REGISTER_COUNT; i++) {
    uint64_t value = unwinder->event->registers[i];
    registers[i] = i == REGISTER_LINK ? code_of_word(unwinder, value) : value;
  }
  dwfl_thread_state_register_pc(thread, unwinder->found.frames.code[0]);
  return dwfl_thread_state_registers(thread, 0, REGISTER_PC, registers);
}

static pid_t next_thread(Dwfl *dwfl, void *context, void **thread) {
  (void)dwfl;
  if (*thread) return 0;
  *thread = context;
  return ANY_THREAD;
}

// The first is the event's own. On both architectures, a caller's return address lies below its
// stack pointer and above the last one, unless it is still in a register.
static int add_frame(Dwfl_Frame *frame, void *context) {
  Unwinder *unwinder = context;
  Known *found = &unwinder->found;
  int count = found->frames.count;
  Dwarf_Addr address;
  if (!dwfl_frame_pc(frame, &address, NULL)) return DWARF_CB_ABORT;
  if (count) {
    int offset = count > 1 && found->offset[count - 1] >= 0 ? found->offset[count - 1] + 8
                 : count > 1                                ? 0
                                                            : IN_LINK_REGISTER;
    while (offset < STACK_BYTES &&
           code_of_word(unwinder, word_at(unwinder->event, offset)) != address)
      offset = offset < 0 ? 0 : offset + 8;
    if (!address || offset >= STACK_BYTES) return DWARF_CB_ABORT;
    found->offset[count] = (int16_t)offset;
    found->frames.code[count] = address - 1;
  }
  return ++found->frames.count < MOST_FRAMES ? DWARF_CB_OK : DWARF_CB_ABORT;
}

static bool fits(const Unwinder *unwinder, const Known *known) {
  for (int i = 1; i < known->frames.count; i++)
    if (code_of_word(unwinder, word_at(unwinder->event, known->offset[i])) !=
        known->frames.code[i] + 1)
      return false;
  return true;
}

static bool has_time(Unwinder *unwinder, double now) {
  unwinder->allowance = fmin(
      unwinder->allowance + unwindings_a_second * (now - unwinder->last_time), spare_unwindings);
  unwinder->last_time = now;
  return unwinder->allowance > 0;
}

static void ask_libdwfl(Unwinder *unwinder, Code function, Code code) {
  static const Dwfl_Thread_Callbacks callbacks = {
      .next_thread = next_thread, .memory_read = read_word, .set_initial_registers = set_registers};
  Dwfl *dwfl = binaries_dwfl(unwinder->binaries);
  if (!unwinder->attached)
    unwinder->attached = dwfl_attach_state(dwfl, NULL, ANY_THREAD, &callbacks, unwinder);
  unwinder->found = (Known){function, .frames.code = {code}};
  dwfl_getthread_frames(dwfl, ANY_THREAD, add_frame, unwinder);
  unwinder->found.frames.count = MAX(unwinder->found.frames.count, 1);
  unwinder->allowance--;
}

Frames unwind(Unwinder *unwinder, const Images *images, const Event *event, bool precious) {
  Code code = images_code(images, event->registers[REGISTER_PC]);
  if (!code) return (Frames){.count = 1, .skipped = true};
  const Symbol *symbol = symbol_at(unwinder->binaries, code);
  Code function = symbol ? symbol->begin : code >> 6 << 6;
  Known *set = unwinder->known[(function * 0x9e3779b97f4a7c15ULL >> 40) % SETS], *best = NULL;
  unwinder->images = images;
  unwinder->event = event;
  for (Known *known = set; known < set + WAYS; known++)
    if (known->function == function && (!best || known->frames.count > best->frames.count) &&
        fits(unwinder, known))
      best = known;
  // One that was cut short fits stacks of which more could be known, so it is doubted at times.
  bool doubted = precious || (best && best->frames.count < 3 && ++unwinder->misses % 64 == 0);
  if ((!best || doubted) && (has_time(unwinder, event->time) || precious)) {
    ask_libdwfl(unwinder, function, code);
    if (!best || best->frames.count < unwinder->found.frames.count) {
      if (!best) memmove(set + 1, set, (WAYS - 1) * sizeof *set);
      *(best ? best : set) = unwinder->found;
    }
    return unwinder->found.frames;
  }
  Frames frames = best ? best->frames : (Frames){.count = 1, .skipped = true};
  frames.code[0] = code;
  return frames;
}
