#include "engine/base/ini.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
  const IniGrammar *grammar;
  void *context;
  IniEntry last;    // its name is NULL until the section has an entry
  int indent;       // of that entry
  bool after_blank; // the line before this one was empty
  const char *rest; // the lines after this one
} Reader;

static char *skip_blanks(const char *at) { return (char *)at + strspn(at, " \t"); }

static char *trim(char *string) {
  size_t length = strlen(string);
  while (length && strchr(" \t", string[length - 1])) string[--length] = '\0';
  return skip_blanks(string);
}

// One word, and then '='.
static bool looks_like_entry(const char *line) {
  size_t name = strcspn(line, " \t=\r\n");
  return name && *skip_blanks(line + name) == '=';
}

// Cuts the line into a name and a value without its comment. False if it is no entry.
static bool split_entry(char *line, IniEntry *entry) {
  char *separator = strpbrk(line, "=:");
  if (!separator || separator == line) return false;
  *separator++ = '\0';
  for (char *at = separator; (at = strchr(at, ';')); at++)
    if (at[-1] == ' ' || at[-1] == '\t') *at = '\0';
  entry->name = trim(line);
  entry->value = trim(separator);
  return true;
}

// The bracket that only a comment follows, or NULL. A title may hold others.
static char *closing_bracket(const char *line) {
  char *bracket = strchr(line, ']');
  while (bracket && !strchr(";#", *skip_blanks(bracket + 1))) bracket = strchr(bracket + 1, ']');
  return bracket;
}

// Under prose, "[Smith 2014]" is a title only if it is laid out as one.
static bool is_indented_title(const Reader *reader, const char *line, int indent) {
  const char *next = skip_blanks(reader->rest);
  return closing_bracket(line) && (!reader->last.section || reader->after_blank ||
                                   (next - reader->rest >= indent && looks_like_entry(next)));
}

static bool is_indented_entry(const Reader *reader, const char *line) {
  if (!looks_like_entry(line)) return false;
  IniEntry entry = {.section = reader->last.section};
  char *copy = strdup(line);
  if (!copy) out_of_memory();
  bool is_entry = split_entry(copy, &entry) && reader->grammar->could_take(reader->context, &entry);
  free(copy);
  return is_entry;
}

static bool continues(const Reader *reader, const char *line, int indent) {
  const IniGrammar *grammar = reader->grammar;
  if (!reader->last.name || indent <= reader->indent) return false;
  if (!grammar->is_prose || !grammar->is_prose(reader->last.name))
    return *line != '#' && *line != '[' && !looks_like_entry(line);
  return *line == '[' ? !is_indented_title(reader, line, indent) : !is_indented_entry(reader, line);
}

static bool read_line(Reader *reader, char *written, Error *error) {
  int indent = (int)(skip_blanks(written) - written);
  char *line = trim(written);
  IniEntry *entry = &reader->last;
  if (!*line || *line == ';') return true;
  entry->continued = continues(reader, line, indent);
  if (entry->continued) {
    entry->value = line;
  } else if (*line == '#') {
    return true;
  } else if (*line == '[' && strchr(line, ']')) {
    char *bracket = closing_bracket(line); // without one, it is "[Part 1] Caches"
    if (bracket) *bracket = '\0';
    *entry =
        (IniEntry){.section = bracket ? trim(line + 1) : line, .value = "", .line = entry->line};
  } else if (*line != '[' && split_entry(line, entry)) {
    reader->indent = indent;
  } else {
    return fail(error, "expected %s", reader->grammar->form);
  }
  return reader->grammar->take(reader->context, entry, error);
}

// Text that is copied from a web page has no-break spaces for blanks. French puts one before ';',
// which must not become a comment.
static char *copy_with_plain_spaces(const char *content) {
  static const char no_break[] = "\xC2\xA0";
  char *copy = allocate(1, strlen(content) + 1), *end = copy;
  for (const char *at = content; *at; at++) {
    bool blank = !strncmp(at, no_break, 2) && at[2] != ';';
    *end++ = (char)(blank ? ' ' : *at);
    at += blank;
  }
  return copy;
}

bool ini_read(const char *name, const char *content, const IniGrammar *grammar, void *context,
              Error *error) {
  Reader reader = {.grammar = grammar, .context = context};
  char *copy = copy_with_plain_spaces(content);
  bool good = true;
  for (char *line = copy, *next; good && *line; line = next) {
    char *end = line + strcspn(line, "\r\n");
    next = end + (!strncmp(end, "\r\n", 2) ? 2 : *end != '\0');
    *end = '\0';
    reader.rest = next;
    reader.last.line++;
    bool blank = !*skip_blanks(line);
    good = read_line(&reader, line, error);
    reader.after_blank = blank;
  }
  free(copy);
  if (!good) error_set(error, "%s: line %d: %s", name, reader.last.line, error->text);
  return good;
}
