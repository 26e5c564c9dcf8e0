// What the views of a sampled program share. They also make up the page that explain prints.
#pragma once

#include "tui/panels/panel.h"

// If there is nothing to show, it says why and returns NULL. `absent` is for a program that has
// samples, but none of the `count` things that the view is about.
const ProgramView *program_to_draw(const Scene *scene, Area area, int count, const char *absent);

// Which of a list's entries are shown.
typedef struct {
  int first, count;
} Window;

// It takes a row off the area for a word on those that are not. Each entry has `rows_each`.
Window list_window(const Scene *scene, Area *area, int count, int rows_each, const char *what);
// The rows that a sentence takes.
int wrapped_rows(int width, const char *sentence);
// A name or a line that is too long loses its start, since its end tells more.
Text tail_text(const char *string, int width);

// In time.c: what a thread's time is split into.
typedef struct {
  const char *name;
  wchar_t glyph;
  Style style;
} TimePart;

enum { TIME_PARTS = 7 };
extern const TimePart time_parts[TIME_PARTS];
void time_split(const ThreadTime *time, double *shares);

// In functions.c.
// The first few, and those that take a notable part of the samples, or of the run on their own.
int notable_hotspots(const ProgramView *program, const Hotspot **list);
Text hotspot_name(const Hotspot *hotspot);
// Or else the file of its code.
const char *hotspot_line(const Hotspot *hotspot);
const char *hotspot_bound(const Hotspot *hotspot);
