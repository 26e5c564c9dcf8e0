// The part of a page that shows one kind of saved file.
#pragma once

#include "engine/studies/saved/saved.h"
#include "tui/reports/chart.h"

// A chapter begins with this, and a page with that of all its chapters.
typedef struct {
  Text title;
  const char *source; // "measured", "modelled" and so on
  enum { TONE_PLAIN, TONE_GOOD, TONE_DOUBT, TONE_BAD } tone;
  Text verdict, reason;
} Outline;

typedef struct {
  Outline (*outline)(const Saved *saved);
  void (*write)(FILE *out, const Saved *saved);
  void (*write_commands)(FILE *out, const Saved *saved); // that reproduce it
} Chapter;

extern const Chapter results_chapter, profile_chapter, diagnosis_chapter, tuning_chapter,
    comparison_chapter;

// In parts.c. Nothing of a machine on which no CPU is known.
void write_map(FILE *out, const Saved *saved, const Snapshot *snapshot, const char *heading);
// Of a recording.
void write_history(FILE *out, const Saved *saved);
// `before`, and then its files as the shell needs them.
void write_command_on_files(FILE *out, const char *sentence, const char *before,
                            const Saved *saved);

// In inside.c: what explain has sampled.
void write_inside(FILE *out, const Machine *machine, const ProgramView *program);
