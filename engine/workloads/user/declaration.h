#pragma once

#include "engine/base/basics.h"

#include <numawhy/kernel.h>

// Copies a library's `numawhy_kernel`, and refuses one that is missing or makes no sense. Returns
// the number of its arrays, or 0.
int declaration_read(void *library, NumawhyKernel *kernel, Error *error);
