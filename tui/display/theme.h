// A theme gives each role its colours. Glyphs carry the meaning, and colour only repeats it.
#pragma once

#include "engine/base/text.h"

enum { SERIES_COUNT = 8 };

typedef enum {
  ROLE_TEXT,
  ROLE_DIM,
  ROLE_RULE,
  ROLE_TITLE,
  ROLE_BRAND,
  ROLE_FIGURE,
  ROLE_EARLIER,
  ROLE_KEY,
  ROLE_CHANGED,
  ROLE_LOCAL,
  ROLE_MIXED,
  ROLE_REMOTE,
  ROLE_SHARED,
  ROLE_OTHER,
  ROLE_PAGES,
  ROLE_LIMIT,
  ROLE_MODEL,
  ROLE_SERIES, // the first of those that tell nodes apart
  ROLE_COUNT = ROLE_SERIES + SERIES_COUNT
} Role;

enum { DEFAULT_COLOUR = -1 };
enum { LOOK_BOLD = 1, LOOK_DIM = 2, LOOK_REVERSE = 4, LOOK_UNDERLINE = 8 };

typedef struct {
  int foreground, background; // of xterm's 256, or DEFAULT_COLOUR
  unsigned attributes;
} Look;

typedef struct {
  Look looks[ROLE_COUNT];
} Theme;

// A built-in name, a file, or NULL for the default, which NO_COLOR turns into mono.
bool theme_load(Theme *theme, const char *name, Error *error);

// The nearest that a terminal with so many colours has.
Look look_within(Look look, int colours);
