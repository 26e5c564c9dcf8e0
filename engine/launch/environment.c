#include "engine/launch/environment.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

const char *environment_find(const char *environment, const char *name) {
  if (!environment || !name) return NULL;
  size_t length = strlen(name);
  for (const char *line = environment, *end; (end = strchr(line, '\n')); line = end + 1)
    if (!strncmp(line, name, length) && line[length] == '=') return line + length + 1;
  return NULL;
}

bool environment_has(const char *environment, const char *name) {
  const char *value = environment_find(environment, name);
  return value && *value != '\n';
}

Text environment_word(const char *environment, const char *name) {
  const char *value = environment_find(environment, name);
  return value ? text("%.*s", (int)strcspn(value, "\n"), value) : (Text){""};
}

int environment_number(const char *environment, const char *name) {
  const char *value = environment_find(environment, name);
  if (!value || !isdigit((unsigned char)*value)) return -1;
  long long count = strtoll(value, NULL, 10);
  return count <= INT32_MAX ? (int)count : -1;
}

Text environment_expand(const char *environment, const char *pattern) {
  Text expanded = {""};
  for (const char *open; (open = strchr(pattern, '{')); pattern = strchr(open, '}') + 1) {
    Text value =
        environment_word(environment, text("%.*s", (int)strcspn(open + 1, "}"), open + 1).s);
    if (!*value.s || !strcmp(value.s, "undefined")) return (Text){""}; // Grid Engine's word
    text_add(&expanded, "%.*s%s", (int)(open - pattern), pattern, value.s);
  }
  text_add(&expanded, "%s", pattern);
  return expanded;
}
