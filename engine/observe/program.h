// Which program a process runs, and the runtimes that it has loaded.
#pragma once

#include "engine/snapshot/process.h"

// Sets `program` and `has_arguments`. No argument is kept.
void program_read_name(ProcessView *process);
// Sets `libraries`. That takes the process's mmap lock, so it is done only if its code has changed.
void program_read_libraries(ProcessView *process);
