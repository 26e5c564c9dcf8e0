// What a command has written, read back: for a page to show, or to be compared.
#pragma once

#include "engine/snapshot/document.h"
#include "engine/snapshot/results.h"

typedef enum {
  SAVED_RESULTS,
  SAVED_PROFILE,
  SAVED_DIAGNOSIS,
  SAVED_TUNING,
  SAVED_COMPARISON
} SavedKind;

// A point of a recording.
typedef struct {
  double seconds;       // since its start
  const Metric *metric; // NULL for the CPUs that a job used
  double value;
} Instant;

typedef struct {
  SavedKind kind;
  const char **paths; // several for the recordings of one job; none if it was never in a file
  int path_count;
  bool is_recorded;
  json_t *document; // of recordings: as the doctor would write it, or else only its head
  Machine *machine;

  Results results;         // its sweep has no axes unless they are every combination of some knobs
  Sweep unfinished;        // that the results are only the beginning of; or else without axes
  bool varies[MOST_KNOBS]; // those that tell its results apart
  Snapshot *look;          // of a diagnosis: its job on that machine, or NULL
  Notes notes;             // on what makes its figures less sure
  Instant *history;
  int history_length;
} Saved;

typedef struct {
  Saved **list;
  int count;
} SavedList;

// Takes over the document. Errors do not name the path, which may be NULL.
Saved *saved_from_document(json_t *document, const char *path, Error *error);
// Any JSON document but a recording.
Saved *saved_read(const char *path, Error *error);
// Recordings too, which come last. Those of one job or program that overlap in time become one.
bool saved_read_all(const char *const *paths, int count, int most, SavedList *all, Error *error);
void saved_free(Saved *saved);
void saved_list_add(SavedList *all, Saved *saved);
void saved_list_free(SavedList *all);

// In machine.c. The first release stored no topology with its results. Their machine is then a
// sketch, with only the CPUs whose NUMA node they tell.
Machine *saved_machine(const json_t *document, Error *error);
// What may make two machines differ in speed: an object of texts, without what is not known.
json_t *saved_properties(const Saved *saved);

// In sweep.c. Takes over the list.
void saved_take_results(Saved *saved, Snapshot **list, int count);
// "threads 2, pin numa": what tells a result from the others.
Text saved_label(const Saved *saved, int index);

// In recordings.c.
bool is_recording(const char *path);
bool saved_read_recordings(const char *const *paths, int count, SavedList *all, Error *error);
