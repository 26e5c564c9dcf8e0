// The user's kernel, as a file in the scratch directory.
#pragma once

#include "tests/support/test.h"

// It has one array of int64_t, `a`, which `fill` and `step` go through as `a[i]`. `members` come
// last in its declaration, and so override the others. `right(array, count, steps)` is a check
// that passes if every step has added 1 to every element.
const char *kernel_file(const char *name, const char *fill, const char *step, const char *members);
