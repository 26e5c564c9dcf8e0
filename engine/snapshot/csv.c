#include "engine/snapshot/csv.h"

#include "engine/snapshot/stored.h"

#include <string.h>

static void write_text(FILE *out, const char *string) {
  bool quoted = strpbrk(string, ",\""), formula = *string && strchr("=+-@", *string);
  fprintf(out, "%s%s", quoted ? "\"" : "", formula ? "'" : "");
  for (; *string; string++) {
    if (*string == '"') fputc('"', out);
    fputc((unsigned char)*string < ' ' || *string == 0x7f ? '?' : *string, out);
  }
  if (quoted) fputc('"', out);
}

// Without `row`, the columns' names.
static void write_row(FILE *out, json_t *columns, const json_t *row) {
  const char *key, *separator = "";
  json_t *unused;
  json_object_foreach (columns, key, unused) {
    const json_t *cell = json_object_get(row, key);
    fputs(separator, out);
    separator = ",";
    if (!row)
      fputs(key, out);
    else if (json_is_string(cell))
      write_text(out, json_string_value(cell));
    else if (cell && !json_is_null(cell))
      json_dumpf(cell, out, JSON_ENCODE_ANY | JSON_REAL_PRECISION(9));
  }
  fputc('\n', out);
}

void csv_write(FILE *out, json_t *columns, json_t *rows) {
  json_t *row;
  size_t index;
  json_array_foreach (rows, index, row) json_object_update_missing(columns, row);
  write_row(out, columns, NULL);
  json_array_foreach (rows, index, row) write_row(out, columns, row);
  json_decref(columns);
  json_decref(rows);
}

void csv_write_results(FILE *out, const Machine *machine, Snapshot *const *results, int count) {
  json_t *columns = json_object();
  for (int i = 0; i < count; i++) {
    json_t *row = csv_row_of_result(snapshot_write(IN_RESULT, machine, results[i]));
    json_object_update_missing(columns, row);
    json_decref(row);
  }
  write_row(out, columns, NULL);
  for (int i = 0; i < count; i++) {
    json_t *row = csv_row_of_result(snapshot_write(IN_RESULT, machine, results[i]));
    write_row(out, columns, row);
    json_decref(row);
  }
  json_decref(columns);
}

json_t *csv_row_of_result(json_t *result) {
  static const char for_the_report[] = "asked delivery disturbed held_back advice";
  json_t *row = json_object(), *value, *inner;
  const char *key, *inner_key;
  json_object_foreach (result, key, value) {
    if (json_is_array(value) || words_hold(for_the_report, key) ||
        (!strcmp(key, "try") && json_is_null(value)) ||
        (!strcmp(key, "model") && json_is_null(value)) ||
        (!strcmp(key, "page_share") && json_is_null(value)))
      continue;
    if (!json_is_object(value)) json_object_set(row, key, value);
    json_object_foreach (value, inner_key, inner)
      if (!json_is_array(inner) && !json_is_object(inner))
        json_object_set(
            row, strcmp(key, "knobs") != 0 ? text("%s_%s", key, inner_key).s : inner_key, inner);
  }
  json_decref(result);
  return row;
}
