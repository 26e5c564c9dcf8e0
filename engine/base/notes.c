#include "engine/base/notes.h"

#include <string.h>

void notes_add(Notes *notes, Text line) {
  for (int i = 0; notes && i < notes->count; i++)
    if (!strcmp(notes->lines[i].s, line.s)) return;
  if (notes && notes->count < MOST_NOTES)
    notes->lines[notes->count++] = line;
  else if (notes)
    notes->lines[MOST_NOTES - 1] = text("There are more notes, which are not listed here.");
}
