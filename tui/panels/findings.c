// For a job that is watched: the verdict, and the doctor's findings.
#include "tui/panels/panel.h"

static const double stale_seconds = 1.5;

static bool can_judge(const Scene *scene) {
  return scene_is_current(scene) && scene->snapshot->progress >= 1 &&
         scene->snapshot->process_count;
}

static int verdict_height(const Scene *scene, int width, int room) {
  (void)scene, (void)width;
  return room > 5 ? 3 : 1;
}

static void draw_verdict(const Scene *scene, Area area) {
  const Snapshot *snapshot = scene->snapshot;
  int faults = findings_faults(&snapshot->findings), y = area.height / 2, x;
  if (scene->age > stale_seconds)
    area.width = draw_right(area, area.width, y, ROLE_DIM, " seen %.0f s ago", scene->age);
  if (!scene_is_current(scene) || (snapshot->process_count && !can_judge(scene)))
    x = draw(area, 0, y, ROLE_CHANGED, "Looking…");
  else if (!snapshot->process_count)
    x = draw(area, 0, y, ROLE_DIM | INVERTED, " exited ");
  else if (faults)
    x = draw(area, 0, y, ROLE_SHARED | INVERTED, " ✗ %d fault%s ", faults, plural(faults));
  else
    x = draw(area, 0, y, ROLE_LOCAL | INVERTED, " ✓ no fault ");
  if (!scene_is_current(scene)) return;
  if (snapshot->process_count)
    x = draw(area, x + 2, y, ROLE_TITLE, "%s", snapshot->processes->name);
  draw(area, x + 2, y, ROLE_TEXT, "%s", snapshot->explanation.why.s);
}

static int draw_findings(const Scene *scene, Area area) {
  const Snapshot *snapshot = scene->snapshot;
  int y = draw_statement(area, 0, ROLE_LIMIT, "NOTE", ROLE_LIMIT, scene->message.s);
  if (!can_judge(scene)) return y;
  for (int i = 0; i < snapshot->findings.count; i++) {
    const Finding *finding = &snapshot->findings.list[i];
    y = draw_statement(area, y, finding->fault ? ROLE_SHARED : ROLE_LIMIT,
                       finding->fault ? "SEEN" : "NOTE", ROLE_TEXT,
                       text("%s: %s", rule_names[finding->rule], finding->evidence.s).s);
    if (i && area.height < 10) continue;
    const char *fix = scene->replay.active && finding->live ? "" : finding_line(finding);
    y = draw_statement(area, y, ROLE_TITLE, "WHY", ROLE_DIM, finding->cause.s);
    y = draw_statement(area, y, ROLE_LOCAL, "TRY", ROLE_TEXT,
                       text("%s%s%s", finding->remedy.s, *fix ? ": " : ".", fix).s);
  }
  for (int i = 0; i < snapshot->unseen.count; i++)
    y = draw_statement(area, y, ROLE_DIM, "NOTE", ROLE_DIM,
                       text("Not seen: %s", snapshot->unseen.lines[i].s).s);
  return y;
}

static int findings_height(const Scene *scene, int width, int room) {
  return MAX(draw_findings(scene, (Area){.width = width, .height = room}), 1);
}
static void draw_all_findings(const Scene *scene, Area area) { draw_findings(scene, area); }

const Panel verdict_panel = {"", verdict_height, draw_verdict};
const Panel findings_panel = {"", findings_height, draw_all_findings};
