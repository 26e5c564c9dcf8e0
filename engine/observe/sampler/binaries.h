// The files that sampled processes run, with their symbols. Each file is opened once, and has its
// own range in one space of addresses, so a place in the code is the same number in every process.
#pragma once

#include "engine/base/text.h"

#include <elfutils/libdwfl.h>
#include <time.h>

typedef uint64_t Code; // 0 if it is in no file

// What a piece of code is for.
typedef enum {
  CODE_PROGRAM,   // the user's, or a library that does the user's work
  CODE_SUPPORT,   // the language's own libraries
  CODE_MATH,      // exp, log and the like
  CODE_ALLOCATOR, // malloc and its kin
  CODE_CLOCK,     // a runtime's function that a program calls as part of its work
  CODE_THREADING, // a runtime, in which threads wait for each other
  CODE_YIELD,     // a system call that such waiting makes
  CODE_MPI,
} CodeKind;

typedef struct {
  Code begin, end;
  const char *name; // as the linker has it. It lasts as long as the binaries
  bool is_data;
  bool classified;
  CodeKind kind;
} Symbol;

typedef struct {
  const char *path, *name; // interned
  Code base;
  uint64_t bytes, writable_bytes; // in memory
  uint64_t first_address;         // of its segments, as it was linked
  bool is_library;
  uint64_t inode;
  time_t modified;
  CodeKind kind;
  Dwfl_Module *module;
  Elf *elf; // NULL if it cannot be read
  bool has_read_symbols;
  Symbol *symbols; // by address
  int symbol_count;
} Binary;

typedef struct Binaries Binaries;

Binaries *binaries_create(void);
void binaries_free(Binaries *binaries);
Dwfl *binaries_dwfl(const Binaries *binaries);

// A file as that process has it. NULL if it cannot be read.
Binary *binaries_open(Binaries *binaries, int pid, const char *path);
// Where its first segment lies in a process that has its code at `address`, from `offset` on; or 0.
uint64_t binary_start(const Binary *binary, uint64_t address, uint64_t offset);
void binary_read_symbols(Binary *binary);

// These give NULL where there is none.
Binary *binary_at(const Binaries *binaries, Code code);
Symbol *symbol_at(const Binaries *binaries, Code code);
const uint8_t *code_bytes(const Binaries *binaries, Code code, size_t *available);

CodeKind code_kind(const Binaries *binaries, Code code);
