#include "engine/snapshot/facts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void make_unknown(const Field *fields, char *record) {
  for (const Field *field = fields; field->name; field++) {
    if (field->kind == FIELD_REAL || field->kind == FIELD_WHOLE)
      *(double *)(record + field->offset) = NAN;
    if (field->kind == FIELD_RECORD) make_unknown(field->detail, record + field->offset);
  }
}

void facts_create(Snapshot *snapshot) {
  const Facts *kind = snapshot->facts_kind = settings_workload(&snapshot->asked)->facts;
  free(snapshot->facts);
  snapshot->facts = kind ? allocate(1, kind->size) : NULL;
  if (kind) make_unknown(kind->fields, snapshot->facts);
}

static Text number_text(const Field *field, double value) {
  if (isnan(value)) return (Text){""};
  if (field->unit && !strcmp(field->unit, "bytes")) return bytes_text(value);
  Text number = field->kind != FIELD_REAL ? count_text((int64_t)value)
                : field->digits           ? text("%.*g", field->digits, value)
                                          : figure_text(value);
  if (field->unit) text_add(&number, " %s", field->unit);
  return number;
}

static Labelled with_value(const Field *field, const void *at) {
  Labelled item = {field};
  switch (field->kind) {
  case FIELD_BOOL: item.string = *(const bool *)at ? "yes" : "no"; break;
  case FIELD_INT: item.number = number_text(field, *(const int *)at); break;
  case FIELD_INT64: item.number = number_text(field, (double)*(const int64_t *)at); break;
  case FIELD_REAL:
  case FIELD_WHOLE: item.number = number_text(field, *(const double *)at); break;
  case FIELD_TEXT: item.string = at; break;
  case FIELD_STRING: item.string = *(const char *const *)at; break;
  default: break;
  }
  return item;
}

static int add_labelled(const Field *fields, const char *record, Labelled *items, int count) {
  for (const Field *field = fields; field->name && count < MOST_LABELLED; field++) {
    const char *at =
        record && (!field->when || field->when(record)) ? record + field->offset : NULL;
    if (field->kind == FIELD_RECORD)
      count = add_labelled(field->detail, at, items, count);
    else if (field->label)
      items[count++] = at ? with_value(field, at) : (Labelled){field};
  }
  return count;
}

int facts_labelled(const Facts *kind, const void *record, Labelled *items) {
  return kind ? add_labelled(kind->fields, record, items, 0) : 0;
}

void facts_describe(const Snapshot *snapshot, FILE *out) {
  const Facts *kind = snapshot->facts_kind;
  if (kind && kind->describe) {
    kind->describe(snapshot, out);
    return;
  }
  Labelled items[MOST_LABELLED];
  for (int i = 0, count = facts_labelled(kind, snapshot->facts, items); i < count; i++)
    if (*labelled_value(&items[i]))
      fprintf(out, "%s: %s\n", items[i].field->label, labelled_value(&items[i]));
}
