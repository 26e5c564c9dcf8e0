// Tells the test that started this program that it may be looked at.
#pragma once

#include <stdio.h>
#include <stdlib.h>

static inline void say_ready(void) {
  const char *path = getenv("READY");
  FILE *file = path ? fopen(path, "a") : NULL;
  if (!file) return;
  fputc('.', file);
  fclose(file);
}
