// The terms on the screen, in plain words. The knobs explain themselves, in their own records.
#pragma once

typedef struct {
  const char *term, *meaning;
} Definition;

// In alphabetical order. It ends with a NULL term.
extern const Definition glossary[];
