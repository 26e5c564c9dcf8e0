#include "tui/display/theme.h"

#include "engine/base/file.h"
#include "engine/base/ini.h"
#include "tui/display/colours.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

extern const char *const built_in_themes[]; // name, content, name, content, ..., NULL

static const char *const role_names[ROLE_COUNT] = {
    "text",    "dim",     "rule",    "title",   "brand",   "figure",  "earlier", "key",   "changed",
    "local",   "mixed",   "remote",  "shared",  "other",   "pages",   "limit",   "model", "series1",
    "series2", "series3", "series4", "series5", "series6", "series7", "series8"};
static const char form[] = "[roles] or ROLE = COLOUR";
static const char *const attribute_names[] = {"bold", "dim", "reverse", "underline"};

typedef struct {
  Theme *theme;
  int roles_set;
} Parser;

static int find(const char *word, const char *const *names, int count) {
  while (count-- && strcasecmp(word, names[count]) != 0) continue;
  return count;
}

static bool parse_look(const char *written, Look *look, Error *error) {
  Text copy = text("%s", written);
  if (strcmp(copy.s, written) != 0 && !strstr(copy.s, " # "))
    return fail(error, "the value is longer than the limit of %zu bytes", sizeof copy.s - 1);
  *look = (Look){DEFAULT_COLOUR, DEFAULT_COLOUR, 0};
  int *next = &look->foreground;
  char *rest;
  for (char *word = strtok_r(copy.s, " \t\"'", &rest); word;
       word = strtok_r(NULL, " \t\"'", &rest)) {
    int attribute = find(word, attribute_names, COUNT_OF(attribute_names));
    if (!strcmp(word, "#")) break;
    if (attribute >= 0)
      look->attributes |= 1U << attribute;
    else if (!strcasecmp(word, "on"))
      next = &look->background;
    else if (!next)
      return fail(error, "'%s' follows a colour: a background is written 'on COLOUR'", word);
    else if (colour_parse(word, next))
      next = NULL;
    else
      return fail(
          error,
          "'%s' is not a colour (a name, 0 to 255 or #rrggbb), nor bold, dim, reverse or underline",
          word);
  }
  if (next == &look->background) return fail(error, "a colour must follow 'on'");
  return !next || look->attributes ||
         fail(error, "the value is empty; 'default' is the terminal's own colour");
}

static bool set_role(void *context, const IniEntry *entry, Error *error) {
  if (!entry->name) return true;
  Parser *parser = context;
  int role = find(entry->name, role_names, ROLE_COUNT);
  if (entry->continued) return fail(error, "expected %s", form);
  if (!entry->section || strcasecmp(entry->section, "roles") != 0)
    return fail(error, "'%s' is not in the [roles] section", entry->name);
  if (role < 0)
    return fail(error, "there is no role '%s'%s", entry->name,
                text_suggestion(entry->name, role_names, ROLE_COUNT).s);
  parser->roles_set++;
  return parse_look(entry->value, &parser->theme->looks[role], error);
}

static bool parse(Theme *theme, const char *name, const char *content, Error *error) {
  static const IniGrammar grammar = {.form = form, .take = set_role};
  Parser parser = {theme};
  return ini_read(name, content, &grammar, &parser, error) &&
         (parser.roles_set || fail(error, "%s: it sets no role under [roles]", name));
}

static const char *built_in(const char *name) {
  for (const char *const *entry = built_in_themes; *entry; entry += 2)
    if (!strcasecmp(name, entry[0])) return entry[1];
  return NULL;
}

// "colour-blind, default, ..."
static Text theme_names(void) {
  Text names = {""};
  for (const char *const *entry = built_in_themes; *entry; entry += 2)
    text_join(&names, ", ", *entry);
  return names;
}

static bool parse_file(Theme *theme, const char *path, Error *error) {
  if (!strpbrk(path, "./") && access(path, F_OK)) {
    Text suggestion = {""};
    for (const char *const *entry = built_in_themes; *entry && !suggestion.s[0]; entry += 2)
      suggestion = text_suggestion(path, entry, 1);
    return fail(error, "--theme %s: expected %s, or a file%s", path, theme_names().s, suggestion.s);
  }
  char *content = file_read_text(path, MIB, error);
  bool parsed = content && parse(theme, path, content, error);
  free(content);
  return parsed;
}

bool theme_load(Theme *theme, const char *name, Error *error) {
  const char *no_colour = getenv("NO_COLOR");
  if (!name) name = no_colour && *no_colour ? "mono" : "default";
  if (!parse(theme, "default", built_in("default"), error) ||
      !(built_in(name) ? parse(theme, name, built_in(name), error)
                       : parse_file(theme, name, error)))
    return false;
  // The text's colours are the screen's: they stand in for `default` in every other role.
  for (Look *look = theme->looks; look < theme->looks + ROLE_COUNT; look++) {
    if (look->foreground == DEFAULT_COLOUR) look->foreground = theme->looks[ROLE_TEXT].foreground;
    if (look->background == DEFAULT_COLOUR) look->background = theme->looks[ROLE_TEXT].background;
  }
  return true;
}

Look look_within(Look look, int colours) {
  if (colours >= 256) return look;
  bool own_background = look.background != DEFAULT_COLOUR;
  if (colours < 8) return (Look){DEFAULT_COLOUR, DEFAULT_COLOUR, look.attributes};
  int foreground = colour_of_eight(look.foreground), background = colour_of_eight(look.background);
  // A grey is neither black nor white, and either could be the colour behind it.
  if (colour_is_grey(look.foreground))
    foreground = !own_background ? DEFAULT_COLOUR : background ? 0 : 7;
  return (Look){foreground, background, look.attributes};
}
