#include "tests/support/kernel.h"

const char *kernel_file(const char *name, const char *fill, const char *step, const char *members) {
  TextStream source;
  fprintf(
      text_open(&source),
      "#include <numawhy/kernel.h>\n#include <math.h>\n#include <stdio.h>\n#include <stdlib.h>\n"
      "#include <unistd.h>\n"
      "#define EACH int64_t *a = array[0]; for (int64_t i = begin; i < end; i++)\n"
      "int deep(int n) { volatile char room[4096] = {0}; return n ? deep(n + 1) + room[9] : 0; }\n"
      "void fill_all(void *const *array, int64_t begin, int64_t end) { EACH { %s; } }\n"
      "void step_all(void *const *array, int64_t begin, int64_t end) { EACH { %s; } }\n"
      "bool right(void *const *array, int64_t end, int64_t steps) {\n"
      "  int64_t begin = 0; EACH if (a[i] != steps) return false; return true; }\n"
      "const NumawhyKernel numawhy_kernel = {.abi = 1, .name = \"count\", .arrays = {{\"a\", 8}},\n"
      "  .bytes = 16, .flops = 1, .fill = fill_all, .step = step_all, %s};\n",
      fill, step, members);
  return scratch_file(name, text_close_interned(&source));
}
