#include "engine/snapshot/json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

json_t *json_of_number(double value) { return isfinite(value) ? json_real(value) : json_null(); }

json_t *json_of_whole(double value) {
  return isfinite(value) ? json_integer((json_int_t)value) : json_null();
}

json_t *json_of_text(const char *string) {
  if (!string) return json_null();
  json_t *value = json_string(string);
  if (value) return value;
  char *ascii = allocate(1, strlen(string) + 1);
  for (size_t i = 0; string[i]; i++) ascii[i] = (char)(string[i] & 0x80 ? '?' : string[i]);
  value = json_string(ascii);
  free(ascii);
  return value;
}

json_t *json_of_id(int id) { return id < 0 ? json_null() : json_integer(id); }

json_t *json_of_set(const IdSet *set) {
  char *list = idset_list(set);
  json_t *value = *list ? json_string(list) : json_null();
  free(list);
  return value;
}

bool json_has_too_many_values(const char *bytes, int64_t length) {
  enum { MOST_RECORDS = 1000000, MOST_VALUES = 8000000 };
  int records = 0, values = 0;
  for (int64_t i = 0; i < length; i++) {
    records += bytes[i] == '{' || bytes[i] == '[';
    values += bytes[i] == ',';
  }
  return records > MOST_RECORDS || values > MOST_VALUES;
}

json_t *json_of_date(double seconds) {
  char date[32];
  struct tm parts;
  bool known = fabs(seconds) < 1e11 && gmtime_r(&(time_t){(time_t)seconds}, &parts) &&
               strftime(date, sizeof date, "%FT%TZ", &parts);
  return json_of_text(known ? date : NULL);
}

const char *json_text_in(const json_t *object, const char *key) {
  const char *string = json_string_value(json_object_get(object, key));
  return string ? string : "";
}

double json_number_in(const json_t *object, const char *key) {
  const json_t *value = json_object_get(object, key);
  return json_is_number(value) && fabs(json_number_value(value)) < 1e18 ? json_number_value(value)
                                                                        : NAN;
}

enum { LAYOUT = JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(9) };

void json_write(FILE *out, json_t *document) {
  json_dumpf(document, out, LAYOUT);
  fputc('\n', out);
  json_decref(document);
}

// Takes over the value. The caller frees the text.
static char *laid_out(json_t *value) {
  char *written = json_dumps(value, LAYOUT);
  if (!written) out_of_memory();
  json_decref(value);
  return written;
}

void json_write_element(FILE *out, json_t *element, bool first) {
  char *written = laid_out(element);
  if (!first) fputc(',', out);
  for (char *rest = written; rest;) fprintf(out, "\n    %s", strsep(&rest, "\n"));
  free(written);
}

void json_write_rest(FILE *out, json_t *members) {
  char *written = laid_out(members);
  fprintf(out, "\n  ],%s\n", written + strlen("{"));
  free(written);
}

void json_write_head(FILE *out, json_t *document, const char *list) {
  char *head = laid_out(document);
  fprintf(out, "%.*s,\n  \"%s\": [", (int)(strlen(head) - strlen("\n}")), head, list);
  free(head);
}

json_t *json_of_page_share(const Machine *machine, const double *amounts) {
  double all = 0;
  for (int node = 0; node < machine->node_count; node++) all += amounts[node];
  if (!(all > 0)) return json_null();
  json_t *shares = json_object();
  for (int node = 0; node < machine->node_count; node++)
    json_object_set_new(shares, text("%d", machine->nodes[node].id).s,
                        json_of_number(amounts[node] / all));
  return shares;
}
