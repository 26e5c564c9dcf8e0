#include "engine/launch/places.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

// The number after a mark, if the mark comes next.
static int number_after(const char **at, char mark, int otherwise) {
  *at += strspn(*at, " ");
  if (**at != mark) return otherwise;
  long number = strtol(*at + 1, (char **)at, 10);
  return (int)CLAMP(number, -ID_LIMIT, ID_LIMIT);
}

// A list of numbers or of places, each with an optional ":length:stride". What follows '!' is left
// out again, which only narrows the set, so it is passed over.
static IdSet read_list(const char **at, bool in_braces) {
  IdSet all = {0};
  while (*(*at += strspn(*at, " ,")) == '!' || isdigit((unsigned char)**at) ||
         (**at == '{' && !in_braces)) {
    bool excluded = **at == '!';
    *at += excluded;
    IdSet item = {0};
    int length = 1, stride = 1;
    if (**at == '{' && !in_braces) {
      ++*at;
      item = read_list(at, true);
      *at += **at == '}';
    } else {
      long first = strtol(*at, (char **)at, 10);
      first = CLAMP(first, 0, ID_LIMIT);
      idset_add(&item, (int)first);
      length = number_after(at, '-', (int)first) - (int)first + 1;
    }
    if (length > 1) { // libgomp's "first-last:stride"
      stride = number_after(at, ':', 1);
      length = (int)divide_up(length, MAX(stride, 1));
    } else {
      length = number_after(at, ':', 1);
      stride = number_after(at, ':', 1);
    }
    for (int i = 0; !excluded && i < length; i++)
      IDSET_EACH (id, &item) idset_add(&all, id + i * stride);
  }
  return all;
}

IdSet places_cpus(const char *value) { return read_list(&value, false); }

int places_count(const char *value) {
  value += strcspn(value, "(\n");
  return number_after(&value, '(', -1);
}
