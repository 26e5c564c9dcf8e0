// From places in the code to lines of the user's source, by the debugging information.
#pragma once

#include "engine/observe/sampler/unwind.h"
#include "engine/snapshot/program.h"

// A line, and the function that the code is in. `file` is NULL without -g.
typedef struct {
  const char *file; // interned, as a whole path
  int number;
  CodePlace place;
  time_t built;
} SourceLine;

// The lines of the user's own that lead to the first frame, from the inside out: those of system
// headers are left out, and a function that was inlined counts as a call. If there is none, one
// that names only a function. Returns how many there are.
int source_lines(const Binaries *binaries, const Frames *frames, SourceLine *lines, int most);
// The first of those.
CodePlace source_place(const Binaries *binaries, const Frames *frames);
// The function or the file of some code, even if that is a library's. Its line only if it is not.
// `inlined` asks for the function that the line was written in, and not the one that it ended up
// in.
CodePlace source_place_of(const Binaries *binaries, Code code, bool inlined);

typedef struct {
  Code begin;
  const char *name;
  CodePlace declared;
} Variable;

// The first static variable that begins within some addresses; or all members of a common block
// that do. It gives up at a time on the monotonic clock. Returns how many there are.
int source_variables(const Binary *binary, Code begin, Code end, double deadline, Variable *list,
                     int room);

// The variables that the line allocates, if its file is still as it was compiled.
Text source_allocated_names(const SourceLine *line);
