// Compares the results or the profiles of some files. Of two, the second is judged by the first. Of
// more, each is judged by the median of all, which names the outliers.
#pragma once

#include "engine/studies/saved/saved.h"

// One file's figure.
typedef struct {
  double value;
  double spread; // NaN if it is not known
  bool is_wrong; // its result failed the check
  bool is_due;   // its program measures the figure wherever it can, so that its absence is a loss
  bool is_lost;  // with its whole file
  double step_seconds, elements;
  int ranks;
  const char *why; // interned, or NULL
} Entry;

// One figure of all files.
typedef struct {
  const char *key, *name, *unit; // interned
  bool lower_is_better;
  bool is_capacity;      // of which there may be less, but which has no speed
  bool bytes_may_differ; // for one and the same problem
  double least_noise;
  Entry *entries;
  int known; // of those, once it is judged
} Row;

typedef struct {
  const Saved *first; // which must outlast it. The others need not
  int capacity, count;
  double tolerance; // takes the place of each row's least noise, unless it is NaN
  int row_count;
  Row *rows;
  json_t *files, *properties; // a member for each file
  json_t *notes;
} FileComparison;

FileComparison comparison_begin(int capacity, double tolerance);
bool comparison_takes(const Saved *saved);
// Refuses a file that is unlike the first, and says what differs.
bool comparison_add(FileComparison *comparison, const Saved *saved, Error *error);
// For a file that cannot be read, after at least one that can. It lacks every figure.
void comparison_add_lost(FileComparison *comparison, const char *path, const char *cause);
void comparison_free(FileComparison *comparison);

// In judgement.c: of kind "compare". NULL if the files have no figure in common.
json_t *comparison_document(const FileComparison *comparison, Error *error);

// In words.c: for the parts of such a document. The whole, a file and a value each have a verdict.
bool comparison_is_worse(const json_t *judged);
bool comparison_is_unclear(const json_t *judged);
bool comparison_stands_out(const json_t *judged);
bool comparison_is_of_pair(const json_t *document);

typedef struct {
  double lowest, highest;
} Extent;

Extent comparison_extent(const json_t *figure);
// "a.json: measured on cn01, ..."
Text comparison_file_text(const json_t *document, const json_t *file);
Text comparison_outlier_text(const json_t *figure, const json_t *judged);
// "A", or "cn01, cn02 and 30 more": the files that have one value of a difference.
Text comparison_holders(const json_t *document, const json_t *value);
// "-32%", or "?"
Text comparison_change(const json_t *value);
