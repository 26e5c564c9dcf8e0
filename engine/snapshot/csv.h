// JSON objects as the rows of a CSV file.
#pragma once

#include "engine/snapshot/json.h"

// One row for each object of the array. The columns are the keys of `columns`, and then any other
// that a row has. Takes over both.
void csv_write(FILE *out, json_t *columns, json_t *rows);
// The same for results, with only one row in memory at a time.
void csv_write_results(FILE *out, const Machine *machine, Snapshot *const *results, int count);
// A result with its objects flattened and its lists left out. Takes over the result.
json_t *csv_row_of_result(json_t *result);
