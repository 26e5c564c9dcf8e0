// Made from the tables of the keys, the knobs and the terms, so that it cannot fall behind them.
#include "tui/panels/keymap.h"
#include "tui/panels/map/spots.h"
#include "tui/panels/overlays/glossary.h"
#include "tui/panels/panel.h"

#include <string.h>

enum { COLUMN_WIDTH = 37, KEY_WIDTH = 6, TERM_WIDTH = 20, LEGEND_WIDTH = 19 };

// The page is taller than its area, and is drawn from a row that may lie above that.
typedef struct {
  Area area;
  int y;
  const char *search;
  const char *heading; // that is still to be drawn, once something comes under it
  bool is_first;
  bool only_terms; // are searched, since one of them has the words
} Page;

static bool admits(Page *page, const char *term, const char *meaning) {
  if (!strcasestr(term, page->search) && (page->only_terms || !strcasestr(meaning, page->search)))
    return false;
  if (page->heading) {
    page->y += !page->is_first;
    draw(page->area, 0, page->y++, ROLE_TITLE, "%s", page->heading);
  }
  page->heading = NULL;
  page->is_first = false;
  return true;
}

static void add_entry(Page *page, int width, Style style, const char *term, const char *meaning) {
  if (!admits(page, term, meaning)) return;
  Area meanings = area_part(page->area, width, 0, page->area.width, page->area.height);
  if (style == ROLE_KEY)
    draw_key(page->area, 0, page->y, term, "");
  else
    draw(page->area, 0, page->y, style, "%s", term);
  page->y += draw_wrapped_from(meanings, page->y, ROLE_TEXT, meaning);
}

static void add_keys(const Scene *scene, Page *page) {
  page->heading = "Keys";
  for (const Binding *binding = keymap; binding < keymap + ACTION_COUNT; binding++)
    if (action_applies((Action)(binding - keymap), scene_mode(scene)))
      add_entry(page, KEY_WIDTH, ROLE_KEY, binding->label, binding->help);
}

// Those with keys, or else all by their names.
static void add_knobs(const Scene *scene, Page *page, bool by_key) {
  KnobId used[MOST_KNOBS];
  page->heading = by_key ? "Knobs (a capital steps back)" : "The knobs";
  if (scene->watching && !scene_has_program(scene)) return;
  for (int i = 0, count = knobs_in_use(&scene->settings, used); i < count; i++) {
    const Knob *knob = settings_knob(&scene->settings, used[i]);
    Text meaning = text("%s.", knob->help);
    if (by_key && knobs[used[i]].key && !scene->replay.active)
      add_entry(page, 2, ROLE_KEY, text("%c", knobs[used[i]].key).s, knob->help);
    if (by_key) continue;
    add_entry(page, TERM_WIDTH, ROLE_FIGURE, knob_label(used[i]), meaning.s);
    for (const Choice *choice = knob->choices; choice->name; choice++)
      add_entry(page, TERM_WIDTH, ROLE_DIM,
                *page->search ? text("%s %s", knobs[used[i]].name, choice->name).s
                              : text("  %s", choice->name).s,
                choice->help);
  }
}

static void add_legend(Page *page) {
  int across = MAX(page->area.width / LEGEND_WIDTH, 1), shown = 0;
  page->heading = "The map (a cell for several CPUs shows the worst of them)";
  for (int kind = SPOT_KIND_COUNT - 1; kind >= 0; kind--) {
    if (kind == SPOT_UNUSED || !admits(page, "", spot_meaning((SpotKind)kind))) continue;
    spot_draw_legend(page->area, shown % across * LEGEND_WIDTH, page->y + shown / across,
                     (SpotKind)kind);
    shown++;
  }
  page->y += (int)divide_up(shown, across);
}

// Returns the row after the last.
static int draw_page(const Scene *scene, Area area, int y) {
  Page page = {area, y, scene->search.s, .is_first = true}, right = page;
  for (const Definition *entry = glossary; entry->term && *page.search; entry++)
    page.only_terms |= strcasestr(entry->term, page.search) != NULL;
  if (area.width / 2 >= COLUMN_WIDTH && !*page.search) {
    page.area.width = area.width / 2 + 4;
    right.area = area_part(area, page.area.width + 1, 0, area.width, area.height);
    add_knobs(scene, &right, true);
    add_keys(scene, &page);
    page = (Page){area, MAX(page.y, right.y), page.search};
  } else {
    add_keys(scene, &page);
    add_knobs(scene, &page, true);
  }
  add_legend(&page);
  page.heading = "The model";
  if (scene->machine->modelled && scene->machine->profile)
    add_entry(&page, TERM_WIDTH, ROLE_MODEL, "figures", scene->machine->profile->source);
  page.heading = "Glossary";
  for (const Definition *entry = glossary; entry->term; entry++)
    add_entry(&page, TERM_WIDTH, ROLE_FIGURE, entry->term, entry->meaning);
  add_knobs(scene, &page, false);
  if (page.is_first) draw(area, 0, page.y++, ROLE_DIM, "Nothing here has that word.");
  return page.y;
}

static int height(const Scene *scene, int width, int room) {
  (void)scene, (void)width;
  return room;
}

static void draw_help(const Scene *scene, Area area) {
  int rows = draw_page(scene, (Area){.width = area.width}, 0);
  Area foot = area_take_bottom(&area, rows > area.height);
  int first = scroll_list(area, scene->help_scroll, -1, area.height, rows);
  draw_page(scene, area, -first);
  if (first + area.height < rows)
    draw_right(foot, foot.width, 0, ROLE_DIM, "↓ %d more lines%s", rows - first - area.height,
               first || *scene->search.s ? "" : ", with a glossary");
}

const Panel help_panel = {"Help", height, draw_help};
