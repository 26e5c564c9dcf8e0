#include "engine/observe/sampler/walk.h"

#include "engine/observe/sampler/instruction.h"

#include <stdlib.h>
#include <string.h>

enum {
  KEPT_INSTRUCTIONS = 1 << 16, // one for each byte of so much code
  KEPT_LOOPS = 251,
  LONGEST_WALK = 40,   // instructions
  LONGEST_LOOP = 4096, // bytes
  LONGEST_SPIN = 24,   // instructions
  SYNCHRONISING_BYTES = 48,
  OWN_STACK_BYTES = 64 * KIB,
  RED_ZONE_BYTES = 128,
};

typedef struct {
  Code code;
  Instruction instruction;
} Kept;

// What all the instructions of a loop have in common.
typedef struct {
  Surroundings around;
  uint8_t stalls[LONGEST_LOOP / 8]; // a bit for each byte at which an erratic access begins
} Loop;

struct Walker {
  const Binaries *binaries;
  Loop loops[KEPT_LOOPS];
  Kept kept[KEPT_INSTRUCTIONS];
};

Walker *walker_create(const Binaries *binaries) {
  Walker *walker = calloc(1, sizeof *walker); // most of which is never touched
  if (!walker) out_of_memory();
  walker->binaries = binaries;
  return walker;
}

void walker_free(Walker *walker) { free(walker); }

static Instruction instruction_at(Walker *walker, Code code) {
  Kept *kept = &walker->kept[(code + (code >> 40) * 4099) % KEPT_INSTRUCTIONS];
  if (kept->code == code) return kept->instruction;
  size_t available;
  const uint8_t *bytes = code_bytes(walker->binaries, code, &available);
  *kept = (Kept){code, bytes ? instruction_decode(bytes, available) : (Instruction){0}};
  return kept->instruction;
}

static bool uses_memory(const Instruction *instruction) {
  return instruction->memory.reads || instruction->memory.writes;
}

static bool has_register(uint64_t set, int number) { return number >= 0 && set >> number & 1; }

// Decoding that begins in the middle of an instruction soon falls into step.
static Code instruction_before(Walker *walker, Code code) {
  for (Code start = code - SYNCHRONISING_BYTES; start < code; start++) {
    Code at = start, last = 0;
    for (int length; at < code && (length = instruction_at(walker, at).length); at += (Code)length)
      last = at;
    if (at == code) return last;
  }
  return 0;
}

// Returns the end of the first jump back to the instruction or before it, or 0.
static Code find_loop(Walker *walker, Code code, Code *start) {
  const Symbol *function = symbol_at(walker->binaries, code);
  for (Code at = code; at < code + LONGEST_LOOP && (!function || at < function->end);) {
    Instruction instruction = instruction_at(walker, at);
    if (!instruction.length || instruction.operation == OPERATION_LEAVE) break;
    at += instruction.length;
    Code target = at + (Code)instruction.immediate;
    if ((instruction.operation == OPERATION_BRANCH || instruction.operation == OPERATION_JUMP) &&
        target <= code && at - target <= LONGEST_LOOP && (!function || target >= function->begin)) {
      *start = target;
      return at;
    }
  }
  return 0;
}

static bool has_erratic_address(const MemoryOperand *memory, uint64_t erratic) {
  return has_register(erratic, memory->base) || has_register(erratic, memory->index) ||
         memory->index == UNKNOWN_REGISTER;
}

// How registers change from one round of a loop to the next: a bit for each.
typedef struct {
  uint64_t varying, erratic; // the second are among the first
} Flow;

// What is loaded from a varying address, or scrambled as by a hash, is erratic.
static void follow(Flow *flow, const Instruction *instruction) {
  const MemoryOperand *memory = &instruction->memory;
  Operation operation = instruction->operation;
  uint64_t changes = instruction->changes & ~(1ULL << REGISTER_SP), inputs = 0;
  if (instruction->source >= 0) inputs |= 1ULL << instruction->source;
  if (operation != OPERATION_MOVE && operation != OPERATION_ADDRESS && !memory->reads)
    inputs |= changes;
  if (operation >= OPERATION_ADD && operation <= OPERATION_MULTIPLY) inputs |= changes;
  bool addresses = memory->reads || operation == OPERATION_ADDRESS,
       varies = inputs & flow->varying || (addresses && has_erratic_address(memory, flow->varying)),
       scrambles = operation == OPERATION_OTHER && instruction->source != instruction->target,
       erratic = inputs & flow->erratic ||
                 (addresses &&
                  has_erratic_address(memory, memory->reads ? flow->varying : flow->erratic)) ||
                 (scrambles && varies);
  if (operation == OPERATION_CALL ||
      (operation == OPERATION_OTHER && instruction->source >= 0 && !scrambles))
    varies = erratic = false; // xor with itself
  flow->varying = varies ? flow->varying | changes : flow->varying & ~changes;
  flow->erratic = erratic ? flow->erratic | changes : flow->erratic & ~changes;
}

static void count_in_loop(const Instruction *instruction, Surroundings *around) {
  around->instructions++;
  around->accesses += uses_memory(instruction);
  around->computing += instruction->computes;
  around->vector += instruction->vector;
  around->is_slow |= instruction->divides || instruction->operation == OPERATION_CALL;
  around->only_waits |= instruction->operation == OPERATION_PAUSE;
}

// The first round finds what changes at all, and what is erratic at the end of the second is so at
// the start of the third.
static const Loop *survey_loop(Walker *walker, Code start, Code end) {
  Loop *loop = &walker->loops[end % KEPT_LOOPS];
  if (loop->around.loop_end == end) return loop;
  *loop = (Loop){{.loop = start, .loop_end = end}};
  Surroundings *around = &loop->around;
  Flow flow = {0};
  bool writes = false;
  for (int round = 0; round < 3; round++) {
    Instruction instruction;
    for (Code at = around->loop; at < end && (instruction = instruction_at(walker, at)).length;
         at += instruction.length) {
      if (!round) {
        flow.varying |= instruction.changes & ~(1ULL << REGISTER_SP);
        writes |= instruction.memory.writes;
        count_in_loop(&instruction, around);
        continue;
      }
      if (uses_memory(&instruction) && has_erratic_address(&instruction.memory, flow.erratic)) {
        around->erratic |= flow.erratic;
        loop->stalls[(at - start) / 8] |= (uint8_t)(1 << (at - start) % 8);
      }
      follow(&flow, &instruction);
    }
  }
  // Without pause, a loop that reads and changes nothing can only be waiting for another thread.
  around->only_waits |=
      around->accesses && !writes && !flow.varying && !around->is_slow && !around->computing;
  around->only_waits &= around->instructions <= LONGEST_SPIN;
  return loop;
}

static bool stalls_at(const Loop *loop, Code code) {
  Code offset = code - loop->around.loop;
  return offset < LONGEST_LOOP && loop->stalls[offset / 8] >> offset % 8 & 1;
}

Surroundings walker_survey(Walker *walker, Code code) {
  Surroundings around = {0};
  if (!instruction_at(walker, code).length) return around;
  Code previous = instruction_before(walker, code), start, end = find_loop(walker, code, &start);
  if (end) {
    const Loop *loop = survey_loop(walker, start, end);
    around = loop->around;
    around.stalls = stalls_at(loop, code) || stalls_at(loop, previous);
  }
  around.previous = previous;
  Operation before = instruction_at(walker, around.previous).operation;
  around.only_waits |= before == OPERATION_PAUSE;
  if (code == around.loop || (before >= OPERATION_JUMP && before != OPERATION_BRANCH))
    around.previous = 0; // it is not what ran last
  return around;
}

typedef struct {
  const Event *event;
  uint64_t registers[REGISTER_COUNT];
  uint64_t known;       // a bit for each
  uint64_t stack_bytes; // from its red zone on, that are taken for the thread's own
} State;

static bool address_of(const State *state, const MemoryOperand *memory, uint64_t *address) {
  if ((memory->base != NO_REGISTER && !has_register(state->known, memory->base)) ||
      (memory->index != NO_REGISTER && !has_register(state->known, memory->index)))
    return false;
  *address = (uint64_t)memory->displacement;
  if (memory->base >= 0) *address += state->registers[memory->base];
  if (memory->index >= 0) *address += state->registers[memory->index] * memory->scale;
  return true;
}

// Of all memory, only the top of the stack is known. Compilers keep pointers there.
static bool value_of(const State *state, const Instruction *instruction, uint64_t *value) {
  *value = (uint64_t)instruction->immediate;
  if (instruction->operation == OPERATION_ADDRESS)
    return address_of(state, &instruction->memory, value);
  if (instruction->source >= 0) *value = state->registers[instruction->source];
  if (instruction->source != NO_REGISTER) return has_register(state->known, instruction->source);
  if (!instruction->memory.reads) return true;
  uint64_t offset;
  size_t bytes = MIN(instruction->memory.bytes, sizeof *value);
  const MemoryOperand *memory = &instruction->memory;
  // Not through a pointer: what all threads read from the main thread's stack, only it would know.
  bool in_frame =
      memory->base == REGISTER_SP || (memory->base == REGISTER_FP && memory->displacement < 0);
  if (!in_frame || !address_of(state, memory, &offset)) return false;
  offset -= state->event->registers[REGISTER_SP];
  if (offset >= STACK_BYTES || (int)(offset + bytes) > state->event->stack_bytes) return false;
  *value = 0;
  memcpy(value, state->event->stack + offset, bytes);
  return true;
}

static void execute(State *state, const Instruction *instruction) {
  Operation operation = instruction->operation;
  uint64_t value = 0;
  bool replaces = operation == OPERATION_MOVE || operation == OPERATION_ADDRESS,
       known = operation >= OPERATION_MOVE && operation <= OPERATION_ADDRESS &&
               (replaces || has_register(state->known, instruction->target)) &&
               value_of(state, instruction, &value);
  state->known &= ~(uint64_t)instruction->changes;
  if (!known) return;
  uint64_t *target = &state->registers[instruction->target];
  *target = replaces                          ? value
            : operation == OPERATION_ADD      ? *target + value
            : operation == OPERATION_SUBTRACT ? *target - value
                                              : *target * value;
  if (instruction->narrow) *target &= UINT32_MAX;
  state->known |= 1ULL << instruction->target;
}

static void note_access(const State *state, const Instruction *instruction,
                        const Surroundings *around, bool at_hand, Accesses *accesses) {
  const MemoryOperand *memory = &instruction->memory;
  uint64_t address, stack = state->event->registers[REGISTER_SP] - RED_ZONE_BYTES;
  if (!uses_memory(instruction) || memory->base == REGISTER_SP) return;
  bool vague = !address_of(state, memory, &address);
  accesses->complete &= !vague;
  if (vague && (memory->scale < 2 || !has_register(state->known, memory->base))) return;
  if (vague) address = state->registers[memory->base] + CACHE_LINE; // Fortran's point before it
  if (address - stack >= state->stack_bytes && accesses->count < MOST_ACCESSES)
    accesses->list[accesses->count++] =
        (MemoryAccess){address,
                       memory->bytes,
                       memory->writes && !vague,
                       vague || has_erratic_address(memory, around->erratic),
                       vague,
                       at_hand};
}

Accesses walker_walk(Walker *walker, Code code, const Surroundings *around, const Event *event,
                     uint64_t stack_limit) {
  State state = {.event = event,
                 .known = ~0ULL,
                 .stack_bytes = MIN(stack_limit - event->registers[REGISTER_SP], OWN_STACK_BYTES) +
                                RED_ZONE_BYTES};
  memcpy(state.registers, event->registers, sizeof state.registers);
  uint64_t to_process = event->registers[REGISTER_PC] - code;
  Accesses accesses = {.complete = instruction_at(walker, code).length};
  // A load that has overwritten its own pointer gives the address of the next such load.
  // One that has overwritten its index gives only the array.
  Instruction instruction = instruction_at(walker, around->previous);
  if (instruction.memory.index >= 0)
    state.known &= ~(instruction.changes & 1ULL << instruction.memory.index);
  if (!event->in_kernel) note_access(&state, &instruction, around, true, &accesses);
  state.known = ~0ULL;
  Code at = code;
  for (int step = 0; step < LONGEST_WALK && (!step || at != code); step++) {
    instruction = instruction_at(walker, at);
    if (!instruction.length || instruction.operation == OPERATION_CALL ||
        instruction.operation == OPERATION_LEAVE)
      break;
    at += instruction.length;
    state.registers[REGISTER_PC] = at + to_process;
    note_access(&state, &instruction, around, !step, &accesses);
    execute(&state, &instruction);
    accesses.steps++;
    // A branch back is mostly taken, and one out of the loop is not. Of any other, nothing is
    // known.
    if (instruction.operation == OPERATION_BRANCH && instruction.immediate > 0 &&
        (!around->loop || at + (Code)instruction.immediate < around->loop_end))
      break;
    if (instruction.operation == OPERATION_JUMP ||
        (instruction.operation == OPERATION_BRANCH && instruction.immediate < 0))
      at += (Code)instruction.immediate;
  }
  return accesses;
}
