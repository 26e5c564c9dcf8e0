#include "engine/studies/steering/steering.h"

#include "engine/observe/gpus.h"
#include "engine/observe/sampler/sampler.h"
#include "engine/reasons/explain.h"
#include "engine/studies/sighting.h"
#include "engine/studies/steering/migration.h"
#include "engine/studies/steering/pins.h"
#include "engine/studies/steering/progress.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

// Pages follow their threads once those have been sampled on their new CPUs. They move for only
// so long at a time, so that the screen and the keys go on.
static const double settling_seconds = 0.3, moving_seconds = 0.25;
enum { STATUS_NOT_RUN = 127 };

// All that ends with one run of the program.
typedef struct {
  Settings settings; // that it was started with
  Execution *execution;
  Preload preload;
  Sampler *sampler;
  Watcher *watcher;
  Snapshot *last;        // look that could tell who works
  ProgramView *baseline; // its inside at the last change, or NULL
  ProgramView *whole;    // its inside, once it has ended
  Sightings sightings;
  Pins pins;
  Migration migration;
  bool pages_wait; // for their next move
  Progress progress;
  Text end;
} Run;

struct Steering {
  UserProgram *program;
  const Machine *machine;
  Input *input;
  Transcript *transcript;
  bool has_pattern;
  Gpus *gpus;
  bool started;
  Settings settings; // at the last look
  Notes notes;       // on those
  Run run;
};

Steering *steering_create(UserProgram *program, Input *input, Transcript *transcript,
                          bool has_pattern) {
  Steering *steering = allocate(1, sizeof *steering);
  *steering = (Steering){program, program->machine, input, transcript, has_pattern};
  return steering;
}

static void stop_looking(Run *run) {
  execution_free(run->execution);
  sampler_free(run->sampler);
  preload_free(&run->preload);
  if (run->watcher) watcher_free(run->watcher);
  run->execution = NULL;
  run->sampler = NULL;
  run->watcher = NULL;
}

static void end_run(Run *run) {
  stop_looking(run);
  snapshot_free(run->last);
  program_free(run->baseline);
  program_free(run->whole);
  pins_free(&run->pins);
  migration_free(&run->migration);
}

void steering_free(Steering *steering) {
  end_run(&steering->run);
  if (steering->gpus) gpus_close(steering->gpus);
  free(steering);
}

static void watch_below(Steering *steering, int supervisor) {
  Run *run = &steering->run;
  if (run->watcher) watcher_free(run->watcher);
  if (!steering->gpus) steering->gpus = gpus_open(steering->machine, PCI_DEVICES);
  run->watcher = watcher_create(steering->machine, &(Targets){.supervisor = supervisor});
  watcher_add_gpus(run->watcher, steering->gpus);
}

// What was seen before says nothing about the new masks and pages.
static void look_afresh(Steering *steering) {
  Run *run = &steering->run;
  watch_below(steering, execution_keeper(run->execution));
  program_free(run->baseline);
  run->baseline = sampler_report(run->sampler, NULL);
  sampler_forget_places(run->sampler);
  progress_forget(&run->progress, clock_now());
}

// What no line can give it is done once it runs.
static Settings startable(const UserProgram *program, Settings settings) {
  Settings unpinned = settings;
  settings_put(&unpinned, KNOB_PIN, AS_GIVEN);
  if (!program_can_start(program, &unpinned, &(Error){""}))
    settings_put(&settings, KNOB_TOUCH, AS_GIVEN);
  if (!program_can_start(program, &settings, &(Error){""}))
    settings_put(&settings, KNOB_PIN, AS_GIVEN);
  return settings;
}

static void start(Steering *steering, const Settings *settings) {
  Run *run = &steering->run;
  end_run(run);
  *run = (Run){*settings, .preload = preload_create()};
  Settings possible = startable(steering->program, *settings);
  run->pages_wait = !settings_is(&possible, KNOB_TOUCH, settings_get(settings, KNOB_TOUCH));
  Launch launch = program_launch(steering->program, &possible);
  Error error = {""};
  run->execution = execution_create(
      &launch,
      &(Surroundings){steering->input, steering->transcript, true, preload_equip, &run->preload},
      &error);
  launch_free(&launch);
  if (run->execution)
    run->sampler = sampler_for_program(steering->machine, execution_pid(run->execution),
                                       SAMPLER_NONE, &run->preload, &(Error){""});
  sampler_keep_accesses(run->sampler);
  bool preloaded = (!steering->has_pattern && preload_count_regions(&run->preload)) ||
                   sampler_kind(run->sampler) == SAMPLER_PRELOAD;
  if (run->execution && execution_admit(run->execution, preloaded, &error)) {
    look_afresh(steering);
    return;
  }
  stop_looking(run);
  run->whole = program_create(steering->machine);
  run->whole->exit_status = STATUS_NOT_RUN;
  run->end = text("could not be started: %.200s", error.text);
}

static void keep_pins(Steering *steering) {
  Run *run = &steering->run;
  Error trouble = {""};
  bool moved = run->last &&
               pins_keep(&run->pins, steering->program, &steering->settings, run->last, &trouble);
  if (*trouble.text) notes_add(&steering->notes, text("Not pinned: %.250s.", trouble.text));
  if (!moved) return;
  run->pages_wait |= settings_is(&steering->settings, KNOB_TOUCH, "parallel");
  look_afresh(steering);
}

static void begin_migration(Steering *steering) {
  Run *run = &steering->run;
  if (settings_is_default(&steering->settings, KNOB_TOUCH)) {
    migration_begin_return(&run->migration);
    run->pages_wait = false;
    return;
  }
  if (clock_now() < run->progress.since + settling_seconds) return;
  Slices slices =
      sampler_slices(run->sampler, settings_is(&steering->settings, KNOB_TOUCH, "parallel"));
  migration_begin(&run->migration, slices);
  run->pages_wait = !slices.count;
}

static void move_some_pages(Steering *steering) {
  Run *run = &steering->run;
  if (run->pages_wait && run->last) begin_migration(steering);
  if (run->pages_wait || !migration_goes_on(&run->migration)) return;
  migration_advance(&run->migration, steering->machine, run->last, moving_seconds);
  if (migration_goes_on(&run->migration)) return;
  notes_add(&steering->notes, migration_outcome(&run->migration));
  if (steering->machine->can.numa_balancing && !run->migration.returning)
    notes_add(&steering->notes, text("NUMA balancing is on. It prevents some pages from being "
                                     "moved, and may move others back."));
  look_afresh(steering);
}

static void follow(Steering *steering, const Settings *settings) {
  Run *run = &steering->run;
  if (steering->started && settings_equal(settings, &steering->settings)) return;
  bool restarts = !steering->started || needs_restart(&run->settings, settings);
  run->pages_wait |=
      steering->started &&
      !settings_is(settings, KNOB_TOUCH, settings_get(&steering->settings, KNOB_TOUCH));
  steering->settings = *settings;
  steering->notes = (Notes){0};
  steering->started = true;
  if (restarts)
    start(steering, settings);
  else if (run->execution)
    look_afresh(steering);
}

static void notice_end(Steering *steering) {
  Run *run = &steering->run;
  const RunTotals *totals = run->execution ? execution_wait(run->execution, 0) : NULL;
  if (!totals) return;
  run->whole = sampler_report(run->sampler, totals);
  if (!run->whole) run->whole = program_create(steering->machine);
  run->whole->exit_status = totals->status;
  run->end = text("ended with %s after %s", status_text(totals->status).s,
                  seconds_text(totals->wall_seconds).s);
  stop_looking(run);
}

// The counts and the launcher must be those of the command as given.
static void learn(Steering *steering, const Snapshot *snapshot) {
  Run *run = &steering->run;
  sightings_add(&run->sightings, steering->machine, snapshot);
  Sighting seen = run->sightings.telling;
  if (!settings_is_default(&run->settings, KNOB_THREADS) ||
      !settings_is_default(&run->settings, KNOB_RANKS))
    seen.working = 0;
  if (!settings_is_default(&steering->settings, KNOB_PIN)) seen.cpus = (IdSet){0};
  if (seen.libraries) user_program_learn(steering->program, &seen);
  if (snapshot->program)
    steering->program->workers_allocate |= snapshot->program->repeated_by_workers;
  steering->program->input = steering->input->path;
}

static Snapshot *look_at_running(Steering *steering) {
  Run *run = &steering->run;
  Snapshot *snapshot = watcher_look(run->watcher);
  sampler_follow(run->sampler, snapshot);
  snapshot->program = sampler_report(run->sampler, NULL);
  learn(steering, snapshot);
  Printed printed = transcript_printed(steering->transcript);
  progress_measure(&run->progress,
                   &(Done){clock_now(), execution_age(run->execution),
                           steering->has_pattern ? &printed : NULL, preload_regions(&run->preload),
                           snapshot->program},
                   snapshot);
  if (migration_goes_on(&run->migration)) {
    snapshot->rates = snapshot->latest = unknown_rates;
    snapshot->status = text("moving the pages: %s",
                            percent_text(run->migration.done_bytes / run->migration.bytes).s);
  }
  if (run->pages_wait && !settings_is_default(&steering->settings, KNOB_TOUCH))
    notes_add(&snapshot->notes,
              text("The pages will be moved when the samples have identified the arrays."));
  if (snapshot->program && run->baseline) program_subtract(snapshot->program, run->baseline);
  if (snapshot->progress >= 1 || !run->last) {
    snapshot_free(run->last);
    run->last = snapshot_copy_look(steering->machine, snapshot);
    run->last->program =
        snapshot->program ? program_for(steering->machine, snapshot->program) : NULL;
  }
  return snapshot;
}

// We have no children now, so the watcher sees only the load of the CPUs.
static Snapshot *look_at_ended(Steering *steering) {
  if (!steering->run.watcher) watch_below(steering, getpid());
  Snapshot *snapshot = watcher_look(steering->run.watcher);
  snapshot->program = program_for(steering->machine, steering->run.whole);
  snapshot->status = steering->run.end;
  return snapshot;
}

// With a comment on what the line cannot give.
static const char *line_for(const UserProgram *program, const Settings *settings) {
  Settings possible = startable(program, *settings);
  char *command = program_line(program, &possible);
  TextStream line;
  fputs(command, text_open(&line));
  free(command);
  Error why;
  if (settings_is(settings, KNOB_TOUCH, "parallel"))
    fputs("  # and let each thread fill its own part of each array", line.file);
  else if (!program_can_start(program, settings, &why))
    fprintf(line.file, "  # without %s", why.text + 2);
  return text_close_interned(&line);
}

Snapshot *steering_look(void *context, const Settings *settings, double *rest_seconds) {
  Steering *steering = context;
  Run *run = &steering->run;
  Settings wanted = *settings;
  settings_put(&wanted, KNOB_WORKLOAD, program_workloads->name);
  follow(steering, &wanted);
  notice_end(steering);
  if (run->execution) keep_pins(steering);
  if (run->execution) move_some_pages(steering);
  Snapshot *snapshot = run->execution ? look_at_running(steering) : look_at_ended(steering);
  *rest_seconds = run->execution && migration_goes_on(&run->migration)
                      ? 0
                      : watcher_rest(run->watcher, WATCH_CPU_SHARE);
  settings_put(&wanted, KNOB_WORKLOAD, program_workloads[run->progress.metric].name);
  snapshot->asked = snapshot->resolved = wanted;
  int threads = program_shape(steering->program, &wanted).threads;
  if (threads) settings_put(&snapshot->resolved, KNOB_THREADS, text("%d", threads).s);
  snapshot->line = line_for(steering->program, &wanted);
  for (int i = 0; i < steering->notes.count; i++)
    notes_add(&snapshot->notes, steering->notes.lines[i]);
  explain(steering->machine, snapshot);
  return snapshot;
}
