#include "engine/observe/sampler/instruction.h"

#ifndef HAVE_ZYDIS

const bool instructions_are_decoded = false;

Instruction instruction_decode(const uint8_t *bytes, size_t available) {
  (void)bytes, (void)available;
  return (Instruction){0};
}

#else

#include <Zydis/Zydis.h>
#include <string.h>

const bool instructions_are_decoded = true;

static int8_t number_of(ZydisRegister name) {
  static const int8_t numbers[] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
  if (name == ZYDIS_REGISTER_NONE) return NO_REGISTER;
  if (name == ZYDIS_REGISTER_RIP) return REGISTER_PC;
  ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
  if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15) return UNKNOWN_REGISTER;
  return numbers[whole - ZYDIS_REGISTER_RAX];
}

// Of a string instruction's two, the one that it writes.
static void take_memory(const ZydisDecodedOperand *operand, MemoryOperand *memory) {
  if (memory->writes || operand->mem.segment == ZYDIS_REGISTER_FS) return; // a thread's own
  bool accessed = operand->mem.type != ZYDIS_MEMOP_TYPE_AGEN;
  *memory =
      (MemoryOperand){.base = number_of(operand->mem.base),
                      .index = number_of(operand->mem.index),
                      .scale = operand->mem.scale,
                      .bytes = (uint8_t)(operand->size / 8),
                      .reads = accessed && operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ,
                      .writes = accessed && operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE,
                      .displacement = (int32_t)operand->mem.disp.value};
}

static Operation integer_operation(const ZydisDecodedInstruction *decoded, Instruction *result) {
  switch (decoded->mnemonic) {
  case ZYDIS_MNEMONIC_MOV:
  case ZYDIS_MNEMONIC_MOVSXD: return OPERATION_MOVE;
  case ZYDIS_MNEMONIC_CDQE: result->source = result->target; return OPERATION_MOVE;
  case ZYDIS_MNEMONIC_LEA: return OPERATION_ADDRESS;
  case ZYDIS_MNEMONIC_INC: result->immediate = 1; return OPERATION_ADD;
  case ZYDIS_MNEMONIC_DEC: result->immediate = 1; return OPERATION_SUBTRACT;
  case ZYDIS_MNEMONIC_ADD: return OPERATION_ADD;
  case ZYDIS_MNEMONIC_SUB: return OPERATION_SUBTRACT;
  case ZYDIS_MNEMONIC_IMUL:
    return decoded->operand_count_visible == 2 ? OPERATION_MULTIPLY : OPERATION_OTHER;
  case ZYDIS_MNEMONIC_SHL:
    result->immediate = INT64_C(1) << (result->immediate & 31);
    return result->source == NO_REGISTER ? OPERATION_MULTIPLY : OPERATION_OTHER;
  default: return OPERATION_OTHER;
  }
}

static Operation operation_of(const ZydisDecodedInstruction *decoded,
                              const ZydisDecodedOperand *operands, Instruction *result) {
  bool direct = operands->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
  switch (decoded->meta.category) {
  case ZYDIS_CATEGORY_COND_BR: return OPERATION_BRANCH;
  case ZYDIS_CATEGORY_UNCOND_BR: return direct ? OPERATION_JUMP : OPERATION_LEAVE;
  case ZYDIS_CATEGORY_CALL: return OPERATION_CALL;
  case ZYDIS_CATEGORY_RET: return OPERATION_LEAVE;
  default: break;
  }
  if (decoded->mnemonic == ZYDIS_MNEMONIC_PAUSE) return OPERATION_PAUSE;
  if (operands->type != ZYDIS_OPERAND_TYPE_REGISTER || operands->size < 32) return OPERATION_OTHER;
  result->target = number_of(operands->reg.value);
  result->narrow = operands->size == 32;
  return result->target >= 0 ? integer_operation(decoded, result) : OPERATION_OTHER;
}

// x86 names them after what they do, and then whether they are packed or scalar: vfmadd231pd.
static void take_arithmetic(const char *mnemonic, Instruction *result) {
  static const char *const stems[] = {"add", "sub", "mul", "div", "sqrt", "min", "max"};
  size_t length = strlen(mnemonic);
  result->divides = strstr(mnemonic, "div") || strstr(mnemonic, "sqrt");
  if (length < 5 || !strchr("ps", mnemonic[length - 2]) || !strchr("sd", mnemonic[length - 1]) ||
      mnemonic[*mnemonic == 'v'] == 'p')
    return;
  for (size_t i = 0; i < sizeof stems / sizeof *stems; i++)
    result->computes |= strstr(mnemonic, stems[i]) != NULL;
  result->vector = result->computes && mnemonic[length - 2] == 'p';
}

Instruction instruction_decode(const uint8_t *bytes, size_t available) {
  ZydisDecoder decoder;
  ZydisDecodedInstruction decoded;
  ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, bytes, available, &decoded, operands)))
    return (Instruction){0};
  Instruction result = {.length = decoded.length, .target = NO_REGISTER, .source = NO_REGISTER};
  ZydisInstructionCategory category = decoded.meta.category;
  if (!decoded.operand_count) operands->type = ZYDIS_OPERAND_TYPE_UNUSED;
  if (category == ZYDIS_CATEGORY_WIDENOP || category == ZYDIS_CATEGORY_PREFETCH) return result;
  for (int i = 0; i < decoded.operand_count; i++) {
    const ZydisDecodedOperand *operand = &operands[i];
    int number =
        operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? number_of(operand->reg.value) : NO_REGISTER;
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) take_memory(operand, &result.memory);
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) result.immediate = operand->imm.value.s;
    if (i == 1 && i < decoded.operand_count_visible) result.source = (int8_t)number;
    if (number >= 0 && number != REGISTER_PC && operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
      result.changes |= 1U << number;
  }
  result.operation = operation_of(&decoded, operands, &result);
  take_arithmetic(ZydisMnemonicGetString(decoded.mnemonic), &result);
  return result;
}

#endif
