#include "tui/reports/page.h"

#include "engine/studies/compare/compare.h"
#include "tui/display/colours.h"
#include "tui/reports/chapter.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

extern const char *const built_in_style[]; // its name, and its content

static const Chapter *const chapters[] = {[SAVED_RESULTS] = &results_chapter,
                                          [SAVED_PROFILE] = &profile_chapter,
                                          [SAVED_DIAGNOSIS] = &diagnosis_chapter,
                                          [SAVED_TUNING] = &tuning_chapter,
                                          [SAVED_COMPARISON] = &comparison_chapter};
static const char *const tone_names[] = {"plain", "good", "doubt", "bad"};

static void write_head(FILE *out, const char *title) {
  html(out,
       "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\"/>\n"
       "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
       "'unsafe-inline'\"/>\n"
       "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\"/>\n"
       "<title>%s &#183; numawhy</title>\n<style>\n",
       title);
  fputs(built_in_style[1], out);
  Theme theme; // paper is white, whatever the terminal is
  theme_load(&theme, "light", &(Error){""});
  for (int role = 0; role < ROLE_COUNT; role++)
    fprintf(out, ".r%d { color: #%06x;%s }\n", role, colour_rgb(theme.looks[role].foreground),
            theme.looks[role].attributes & LOOK_BOLD ? " font-weight: 700;" : "");
  fprintf(out, ".screen rect.r%d { color: #d0d0d0; }\n", ROLE_RULE); // whole cores have it
  // The theme has two oranges, which would meet in a bar.
  fprintf(out, ".bar .r%d, .legend .r%d { color: #d7af00; }\n", ROLE_LIMIT, ROLE_LIMIT);
  html(out, "</style>\n</head>\n<body>\n");
}

// "2027-01-02 08:48 UTC", or nothing.
static Text date_text(const Saved *saved) {
  const char *date = json_text_in(saved->document, "date");
  return strlen(date) == strlen("2027-01-02T08:48:15Z")
             ? text("%.10s %.5s UTC", date, date + strlen("2027-01-02T"))
             : text("%s", date);
}

static Text origin_of(const Saved *saved, const Outline *outline) {
  Text origin = text("%s", outline->source);
  if (*date_text(saved).s) text_join(&origin, " · ", date_text(saved).s);
  if (saved->path_count) text_join(&origin, " · ", basename(*saved->paths));
  if (saved->path_count > 1) text_add(&origin, " and %d more", saved->path_count - 1);
  return origin;
}

static void write_machine(FILE *out, const Saved *saved) {
  const Machine *machine = saved->machine;
  json_t *properties = json_pack("{so}", machine->modelled ? "model of" : "host",
                                 json_of_text(*machine->host ? machine->host : machine->name));
  json_object_update_new(properties, saved_properties(saved));
  if (saved->kind == SAVED_DIAGNOSIS)
    json_object_del(properties, "usable CPUs"); // the doctor's own
  html(out, "<h3>The machine</h3>\n");
  html_properties(out, properties);
  json_decref(properties);
}

static void write_chapter(FILE *out, const Saved *saved, int number) {
  const Chapter *chapter = chapters[saved->kind];
  Outline outline = chapter->outline(saved);
  html(out, "<section id=\"chapter-%d\">\n<h2>%s</h2>\n<p class=\"origin\">%s</p>\n", number,
       outline.title.s, origin_of(saved, &outline).s);
  html(out, "<div class=\"verdict %s\"><strong>%s</strong><p>%s</p></div>\n",
       tone_names[outline.tone], outline.verdict.s, outline.reason.s);
  for (int i = 0; i < saved->notes.count; i++) html_statement(out, "NOTE", saved->notes.lines[i].s);
  chapter->write(out, saved);
  html(out, "<h3>To reproduce it</h3>\n");
  chapter->write_commands(out, saved);
  if (saved->kind != SAVED_COMPARISON) write_machine(out, saved);
  html(out, "</section>\n");
}

static void write_contents(FILE *out, const Saved *const *list, int count) {
  html(out, "<nav>\n");
  for (int i = 0; i < count; i++) {
    Outline outline = chapters[list[i]->kind]->outline(list[i]);
    html(out,
         "<a class=\"verdict %s\" "
         "href=\"#chapter-%d\"><b>%s</b><span>%s<small>%s</small></span></a>\n",
         tone_names[outline.tone], i + 1, outline.verdict.s, outline.title.s,
         list[i]->path_count ? basename(*list[i]->paths) : "");
  }
  html(out, "</nav>\n");
}

// NULL unless they are alike. The error is set only if a reader would expect them to be.
static Saved *compare_all(const SavedList *all, Error *unlike) {
  for (int i = 0; i < all->count; i++)
    if (all->count < 2 || !all->list[i]->path_count || all->list[i]->kind != all->list[0]->kind ||
        !comparison_takes(all->list[i]))
      return NULL;
  FileComparison comparison = comparison_begin(all->count, NAN);
  bool alike = true;
  for (int i = 0; alike && i < all->count; i++)
    alike = comparison_add(&comparison, all->list[i], unlike);
  json_t *document = alike ? comparison_document(&comparison, unlike) : NULL;
  comparison_free(&comparison);
  return document ? saved_from_document(document, NULL, unlike) : NULL;
}

void page_write(FILE *out, const SavedList *all) {
  Error unlike = {""};
  Saved *comparison = compare_all(all, &unlike);
  const Saved **list = allocate(all->count + 1, sizeof(Saved *));
  int count = 0;
  if (comparison) list[count++] = comparison;
  for (int i = 0; i < all->count; i++) list[count++] = all->list[i];
  write_head(out, chapters[list[0]->kind]->outline(list[0]).title.s);
  html(out, "<header><h1><b>numawhy</b> report</h1></header>\n<main>\n");
  if (count > 1) write_contents(out, list, count);
  if (*unlike.text) html(out, "<p class=\"remark\">They are not compared. %s.</p>\n", unlike.text);
  for (int i = 0; i < count; i++) write_chapter(out, list[i], i + 1);
  html(out,
       "</main>\n<footer>Written by numawhy %s. A ? stands for a figure that was not "
       "seen.</footer>\n</body>\n</html>",
       numawhy_version);
  free(list);
  saved_free(comparison);
}
