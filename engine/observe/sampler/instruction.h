// As much of a machine instruction as it takes to follow addresses through a loop.
#pragma once

#include "engine/observe/sampler/event.h"

#include <stddef.h>

enum { NO_REGISTER = -1, UNKNOWN_REGISTER = -2 }; // the second is one that samples do not have

typedef enum __attribute__((packed)) {
  OPERATION_OTHER,
  // These set `target`: from `source`, or else from the memory operand, or else from `immediate`.
  OPERATION_MOVE,
  OPERATION_ADD,
  OPERATION_SUBTRACT,
  OPERATION_MULTIPLY,
  OPERATION_ADDRESS, // to the address of the memory operand
  // These two go `immediate` bytes from the instruction's end.
  OPERATION_JUMP,
  OPERATION_BRANCH,
  OPERATION_CALL,
  OPERATION_LEAVE, // a return, or a jump to a computed address
  OPERATION_PAUSE, // the hint that a loop only waits
} Operation;

typedef struct {
  int8_t base, index;
  uint8_t scale, bytes;
  bool reads, writes;
  int32_t displacement;
} MemoryOperand;

typedef struct {
  uint8_t length; // 0 if it is no instruction
  Operation operation;
  int8_t target, source;
  bool narrow; // its result has 32 bits

  bool computes, vector; // in floating point; and on more than one number
  bool divides;          // or takes a root
  MemoryOperand memory;
  uint32_t changes; // a bit for each register
  int64_t immediate;
} Instruction;

// False if this build has no disassembler for this architecture.
extern const bool instructions_are_decoded;
Instruction instruction_decode(const uint8_t *bytes, size_t available);
