// What a workload has to tell beside its rates. One table of fields puts that into results and
// recordings, reads it back, and shows it.
#pragma once

#include "engine/snapshot/fields.h"

// All but the size and the fields may be NULL.
typedef struct Facts {
  size_t size;         // of the record. It begins as zeros, but for its reals, which are NaN
  const Field *fields; // they stand among the snapshot's own
  // Fills in what a plan already tells. The executor's `report` adds the rest.
  void (*plan)(const Machine *machine, const Plan *plan, Snapshot *snapshot);
  // Lines for a printed result or plan, in place of the fields that have labels.
  void (*describe)(const Snapshot *snapshot, FILE *out);
  // A few words to stand beside the headline figure, or none.
  Text (*caption)(const Snapshot *snapshot);
} Facts;

// Gives a snapshot the record of its workload, if that has one.
void facts_create(Snapshot *snapshot);
// NULL unless the snapshot has facts of this kind.
static inline void *facts_of(const Snapshot *snapshot, const Facts *kind) {
  return snapshot->facts_kind == kind ? snapshot->facts : NULL;
}

// A field that has a label, for people.
typedef struct {
  const Field *field;
  const char *string; // its value if that is a string, of any length; or else
  Text number;        // with its unit; empty if it is not known
} Labelled;

static inline const char *labelled_value(const Labelled *item) {
  return item->string ? item->string : item->number.s;
}

enum { MOST_LABELLED = 24 };
// Returns how many there are. With `record` NULL they have no values.
int facts_labelled(const Facts *kind, const void *record, Labelled *items);
// A line for each of those, unless the workload has a description of its own.
void facts_describe(const Snapshot *snapshot, FILE *out);
