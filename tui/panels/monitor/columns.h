// What the list of processes shows of each, and which of them it shows in which order.
#pragma once

#include "tui/panels/scene.h"

typedef struct {
  const char *heading, *meaning;
  int least, most; // of its width. In a wide window, text may take twice the most
  bool numeric;    // it is aligned to the right, and the largest come first
  int priority;    // a narrow list keeps the highest
} ColumnKind;

extern const ColumnKind columns[COLUMN_COUNT];

// "?" for what cannot be seen, and nothing for what does not apply.
Text process_cell(const ProcessRow *process, Column column);
// Whether its command, user, job or pid holds the words, in any case.
bool process_matches(const ProcessRow *process, const char *words);

typedef struct {
  const ProcessRow **rows; // the caller frees them
  int count;
  int cursor; // or -1
} Listing;

Listing list_processes(const Scene *scene);
