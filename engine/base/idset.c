#include "engine/base/idset.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void idset_add(IdSet *set, int id) {
  if (id >= 0 && id < ID_LIMIT) set->words[id / ID_WORD_BITS] |= 1UL << (id % ID_WORD_BITS);
}

IdSet idset_of(int id) {
  IdSet set = {0};
  idset_add(&set, id);
  return set;
}

int idset_count(const IdSet *set) {
  int count = 0;
  for (int i = 0; i < COUNT_OF(set->words); i++)
    if (set->words[i]) count += __builtin_popcountl(set->words[i]);
  return count;
}

int idset_next(const IdSet *set, int after) {
  for (int id = after + 1; id < ID_LIMIT; id = (id / ID_WORD_BITS + 1) * ID_WORD_BITS) {
    unsigned long rest = set->words[id / ID_WORD_BITS] >> (id % ID_WORD_BITS);
    if (rest) return id + __builtin_ctzl(rest);
  }
  return -1;
}

void idset_unite(IdSet *set, const IdSet *other) {
  for (int i = 0; i < COUNT_OF(set->words); i++) set->words[i] |= other->words[i];
}

void idset_intersect(IdSet *set, const IdSet *other) {
  for (int i = 0; i < COUNT_OF(set->words); i++) set->words[i] &= other->words[i];
}

bool idset_equal(const IdSet *a, const IdSet *b) { return !memcmp(a, b, sizeof *a); }

bool idset_within(const IdSet *inner, const IdSet *outer) {
  for (int i = 0; i < COUNT_OF(inner->words); i++)
    if (inner->words[i] & ~outer->words[i]) return false;
  return true;
}

bool idset_meets(const IdSet *a, const IdSet *b) {
  for (int i = 0; i < COUNT_OF(a->words); i++)
    if (a->words[i] & b->words[i]) return true;
  return false;
}

bool idset_parse(const char *list, IdSet *set) {
  int ids[ID_LIMIT];
  Error error;
  int count = parse_id_list(list, ids, ID_LIMIT, &error);
  if (count > 0) *set = (IdSet){0};
  for (int i = 0; i < count; i++) idset_add(set, ids[i]);
  return count > 0;
}

char *idset_list(const IdSet *set) {
  char *list = allocate(idset_count(set) + 1, sizeof "8191,"), *end = list;
  for (int first = idset_next(set, -1), last; first >= 0; first = idset_next(set, last)) {
    for (last = first; idset_has(set, last + 1);) last++;
    end += sprintf(end, "%s%d", end > list ? "," : "", first);
    if (last > first) end += sprintf(end, "-%d", last);
  }
  return list;
}

Text idset_text(const IdSet *set, int width) {
  char *list = idset_list(set);
  const char *cut =
      (int)strlen(list) > width ? memrchr(list, ',', (size_t)MAX(width - 3, 0)) : NULL;
  Text result = cut ? text("%.*s,...", (int)(cut - list), list) : text("%s", list);
  free(list);
  return result;
}

// Reads one id and the blanks around it. Returns -1 if there is none.
static long read_id(const char **cursor) {
  const char *start = *cursor + strspn(*cursor, " ");
  if (!isdigit((unsigned char)*start)) return -1;
  char *rest;
  long id = strtol(start, &rest, 10);
  *cursor = rest + strspn(rest, " \n");
  return id;
}

int parse_id_list(const char *list, int *ids, int most, Error *error) {
  int count = 0;
  for (const char *cursor = list;; cursor++) {
    long first = read_id(&cursor), last = first;
    if (*cursor == '-') {
      cursor++;
      last = read_id(&cursor);
    }
    if (first < 0 || last < 0 || (*cursor && *cursor != ','))
      error_set(error, "not a list such as 0,2,4-6");
    else if (MAX(first, last) >= ID_LIMIT)
      error_set(error, "the largest number allowed is %d", ID_LIMIT - 1);
    else if (last < first)
      error_set(error, "the range %ld-%ld runs backwards", first, last);
    else if (count + last - first >= most)
      error_set(error, "more than the limit of %s entries", count_text(most).s);
    else {
      while (first <= last) ids[count++] = (int)first++;
      if (!*cursor) return count;
      continue;
    }
    return -1;
  }
}
