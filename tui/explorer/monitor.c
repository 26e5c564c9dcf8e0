#include "tui/explorer/monitor.h"

#include "engine/snapshot/profile_file.h"
#include "tui/explorer/jobs.h"
#include "tui/explorer/menus.h"
#include "tui/panels/monitor/columns.h"

#include <stdlib.h>

void monitor_open(Explorer *explorer) {
  Scene *scene = &explorer->scene;
  if (scene->sweeping) scene->settings = explorer->before_sweep;
  jobs_watch(explorer, &(Targets){0});
  scene->view = VIEW_MAP;
  scene->scroll = 0;
}

static void choose(Scene *scene, const ProcessRow *process) {
  scene->processes.pid = process->pid;
  scene->cpu = -1;
}

void monitor_move(Scene *scene, int by) {
  Listing listing = list_processes(scene);
  int from = listing.cursor >= 0 ? listing.cursor : by > 0 ? scene->scroll - 1 : scene->scroll + 1;
  if (listing.count)
    choose(scene, listing.rows[CLAMP(from + by, 0, listing.count - 1)]);
  else
    scene->message = text("The list has no process to select.");
  free(listing.rows);
}

void monitor_find(Scene *scene, bool after) {
  Listing listing = list_processes(scene);
  int from = MAX(listing.cursor + after, 0), i = 0;
  while (i < listing.count &&
         !process_matches(listing.rows[(from + i) % listing.count], scene->search.s))
    i++;
  if (i < listing.count)
    choose(scene, listing.rows[(from + i) % listing.count]);
  else
    scene->message = text("No process in the list matches '%.60s'.", scene->search.s);
  free(listing.rows);
}

void monitor_sort(Scene *scene, Column column) {
  ProcessList *list = &scene->processes;
  list->reversed = column == list->sorted_by && !list->reversed;
  list->sorted_by = column;
  scene->scroll = 0;
  scene->message =
      text("Sorted by %s%s.", columns[column].meaning, list->reversed ? ", reversed" : "");
}

void monitor_watch_chosen(Explorer *explorer) {
  Scene *scene = &explorer->scene;
  const ProcessRow *chosen = scene_chosen_process(scene);
  Listed process;
  if (!scene->processes.pid)
    scene->message = text("First select a process, with the arrow keys or the mouse.");
  else if (!chosen || !census_read(chosen->pid, &process) ||
           process.stat.started != chosen->started)
    scene->message = text("Process %d has ended.", scene->processes.pid);
  else
    jobs_watch_process(explorer, &process);
}

static void go_to_model(Explorer *explorer, int line) {
  if (line < 0) return;
  explorer->next_model = profile_shipped(line);
  explorer->quit = true;
}

void monitor_offer_models(Explorer *explorer) {
  Menu menu = {
      "Modelled machines",
      text("Nothing runs: the model calculates every figure. For any other machine, save its "
           "topology with lstopo, and start numawhy --machine FILE.xml.")};
  while (profile_shipped(menu.count)) menu.count++;
  menu.lines = allocate(menu.count, sizeof(Text));
  for (int i = 0; i < menu.count; i++) menu.lines[i] = profile_shipped_line(i);
  menu_open(explorer, OVERLAY_PICKER, menu, go_to_model);
}
