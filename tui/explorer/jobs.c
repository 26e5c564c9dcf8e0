#include "tui/explorer/jobs.h"

#include "engine/reasons/doctor.h"
#include "tui/explorer/menus.h"

#include <stdlib.h>

void jobs_watch(Explorer *explorer, const Targets *targets) {
  Scene *scene = &explorer->scene;
  explorer->targets = *targets;
  if (scene->watching || targets_named(targets)) journal_clear(&explorer->journal);
  scene->sweeping = scene->running = false;
  scene->lesson = explorer->lesson = NULL;
  scene->watching = targets_named(targets);
  scene->monitoring = !scene->watching;
  scene->typing = TYPING_NOTHING;
  scene->thread = -1;
  scene->scroll = 0;
  explorer->stop = ++scene->trial;
}

void jobs_watch_process(Explorer *explorer, const Listed *process) {
  Pick *pick = allocate(1, sizeof *pick);
  *pick = (Pick){*process, explorer->picks};
  explorer->picks = pick;
  jobs_watch(explorer, &(Targets){.count = 1, .roots = &pick->process});
}

void jobs_watch_ours(Explorer *explorer) {
  Targets ours = targets_of_ours();
  jobs_watch(explorer, &ours);
}

static void carry_out(Explorer *explorer, const Repin *plan, Repin *way_back, const char *done) {
  Error error;
  bool whole = repin_apply(plan, way_back, &error);
  explorer->scene.message =
      !whole ? text("Stopped part way: %s.", error.text)
             : text("%s", way_back->count ? done : "Nothing was moved: the job has exited.");
  explorer->scene.trial++; // what was seen before says nothing about the new masks
}

static void repin_if_agreed(Explorer *explorer, int line) {
  if (line < 0) return;
  repin_free(&explorer->repinned);
  carry_out(explorer, &explorer->proposed, &explorer->repinned,
            "The threads are re-pinned; their pages stay where they are. Press u to undo.");
}

bool jobs_can_repin(const Scene *scene) {
  const Snapshot *snapshot = scene->snapshot;
  Repin plan = {0};
  RuleId first = snapshot->findings.count ? snapshot->findings.list->rule : RULE_COUNT;
  bool can =
      scene_mode(scene) == IN_WATCH && snapshot->progress >= 1 &&
      (first == RULE_SHARED_CPU || first == RULE_SMT_SIBLINGS || first == RULE_ISOLATED_CPUS) &&
      repin_plan(scene->machine, snapshot, &plan, &(Error){""});
  repin_free(&plan);
  return can;
}

void jobs_propose_repin(Explorer *explorer) {
  Scene *scene = &explorer->scene;
  Repin *plan = &explorer->proposed;
  Error error = {"the job has not been watched for long enough"};
  if (!scene_is_current(scene) || scene->snapshot->progress < 1 ||
      !repin_plan(scene->machine, scene->snapshot, plan, &error)) {
    scene->message = text("Nothing to re-pin: %s.", error.text);
    return;
  }
  scene->menu = (Menu){"Re-pin these threads?",
                       text("    pid      tid  name             from CPUs         to"),
                       allocate(plan->count, sizeof(Text)),
                       plan->count,
                       .yes = "move the threads",
                       .no = "leave them"};
  IdSet taken = {0};
  for (int i = 0; i < plan->count; i++) {
    const Move *move = &plan->moves[i];
    Text who = move->tid
                   ? text("%7d  %-15s  %-16s", move->tid, move->name, idset_text(&move->from, 16).s)
                   : text("%-42s", "and any other thread of it");
    scene->menu.lines[i] = text("%7d  %s  %s", move->pid, who.s, idset_text(&move->to, 20).s);
    idset_unite(&taken, &move->to);
  }
  scene->menu.warning = spread_warning(scene->machine, scene->snapshot, &taken);
  menu_open(explorer, OVERLAY_QUESTION, scene->menu, repin_if_agreed);
}

void jobs_undo_repin(Explorer *explorer) {
  Repin unused = {0};
  if (explorer->repinned.count)
    carry_out(explorer, &explorer->repinned, &unused,
              text("The masks of the job with process %d are as they were.",
                   explorer->repinned.moves->pid)
                  .s);
  else
    explorer->scene.message = text("There is nothing to undo.");
  repin_free(&unused);
  repin_free(&explorer->repinned);
}
