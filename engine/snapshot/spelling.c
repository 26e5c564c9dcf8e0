#include "engine/snapshot/spelling.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

// l4_gbs would be a new figure, and not a slip for l3_gbs.
static Text digits_of(const char *key) {
  Text digits = {""};
  for (; *key; key++)
    if (isdigit((unsigned char)*key)) text_add(&digits, "%c", *key);
  return digits;
}

static Text suggestion_for(const char *key, const json_t *object, const char *const *known,
                           int count) {
  const char **absent = allocate(count, sizeof *absent);
  int absent_count = 0;
  bool is_known = false;
  for (int i = 0; i < count; i++) {
    is_known |= !strcmp(key, known[i]);
    if (!json_object_get(object, known[i]) && !strcmp(digits_of(key).s, digits_of(known[i]).s))
      absent[absent_count++] = known[i];
  }
  Text suggestion = is_known ? (Text){""} : text_suggestion(key, absent, absent_count);
  free(absent);
  return suggestion;
}

void note_misspellings(const json_t *object, const char *const *known, int count, Notes *notes) {
  const char *key;
  json_t *value;
  json_object_foreach ((json_t *)object, key, value) {
    Text suggestion = suggestion_for(key, object, known, count);
    if (*suggestion.s)
      notes_add(notes, text("The unknown key \"%.40s\" is ignored%s", key, suggestion.s));
  }
}
