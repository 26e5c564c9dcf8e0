#include "engine/control/controller.h"

#include "engine/base/thread.h"
#include "engine/control/monitor.h"
#include "engine/observe/gpus.h"
#include "engine/observe/sampler/sampler.h"
#include "engine/reasons/explain.h"
#include "engine/snapshot/jobs.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

static const double timing_seconds = 0.1, seconds_between_checks = 120;
enum { FIRST_LOOK_MS = 250, IDLE_LOOK_MS = 1000, STOP_MS = 500 };

typedef struct {
  Settings settings;
  bool running, quit;
  unsigned trial;
  bool ends_experiment;
  Targets targets; // to watch, if there are any
  Study *study;    // to run first
  Steerer *look;   // to call instead of all that
  void *context;
} Request;

struct Controller {
  Machine *machine; // a copy with a profile of its own, which a study replaces
  unsigned trial;
  Text outcome;     // of a study in that trial
  Watcher *monitor; // while there is no experiment; or NULL
  double next_look; // of that
  pthread_t thread;
  pthread_mutex_t lock; // of `request`, and of changes to `pending`
  Request request;
  atomic_bool pending; // it is also what cancels the work under way
  atomic_bool sampling, monitoring;
  atomic_int chosen;
  _Atomic double deadline;
  Snapshot *_Atomic newest;
  int requested, published, stopped; // event descriptors
};

// This is heard a few times a second, however long a step takes.
static void pause_if_forgotten(Controller *controller) {
  pthread_mutex_lock(&controller->lock);
  if (controller->request.running && !controller->pending && clock_now() > controller->deadline) {
    controller->request.running = false;
    controller->pending = true;
  }
  pthread_mutex_unlock(&controller->lock);
}

static void publish(void *context, Snapshot *snapshot) {
  Controller *controller = context;
  if (snapshot->phase == PHASE_PREPARING || snapshot->phase == PHASE_RUNNING)
    pause_if_forgotten(controller);
  snapshot->trial = controller->trial;
  if (controller->outcome.s[0]) notes_add(&snapshot->notes, controller->outcome);
  snapshot_free(atomic_exchange(&controller->newest, snapshot));
  eventfd_write(controller->published, 1);
}

static bool await(int event, int milliseconds) {
  eventfd_t count;
  poll(&(struct pollfd){.fd = event, .events = POLLIN}, 1, milliseconds);
  return !eventfd_read(event, &count);
}

static bool take_request(Controller *controller, Request *request) {
  pthread_mutex_lock(&controller->lock);
  bool pending = atomic_exchange(&controller->pending, false);
  *request = controller->request;
  controller->request.study = NULL;
  pthread_mutex_unlock(&controller->lock);
  if (controller->trial != request->trial) controller->outcome.s[0] = '\0';
  controller->trial = request->trial;
  return pending;
}

static Snapshot *answer_by_model(const Controller *controller, const Request *request) {
  const Machine *machine = controller->machine;
  const char *messages;
  Plan plan;
  Error error;
  Snapshot *snapshot;
  if (executor_build(&request->settings, &controller->pending, &messages, &error) &&
      plan_make(machine, &request->settings, &plan, &error)) {
    snapshot = model_snapshot(machine, &plan);
  } else {
    snapshot = snapshot_create(machine, 0, 0);
    snapshot->source = SOURCE_MODELLED;
    snapshot->phase = PHASE_REFUSED;
    snapshot->status = text("%s", error.text);
    explain(machine, snapshot);
  }
  snapshot->messages = messages;
  return snapshot;
}

static void serve_model(Controller *controller) {
  for (Request request = {0}; !request.quit;) {
    await(controller->requested, -1);
    if (take_request(controller, &request))
      publish(controller, answer_by_model(controller, &request));
  }
}

static void run_trial(Controller *controller, Experiment *experiment, const Request *request) {
  experiment_start(experiment, &request->settings, request->trial);
  for (double next_check = seconds_between_checks;
       !controller->pending && experiment_phase(experiment) == PHASE_RUNNING;) {
    if (experiment_time(experiment, timing_seconds) > next_check && !controller->pending) {
      experiment_check(experiment);
      next_check += seconds_between_checks;
    }
  }
}

static void rest(Controller *controller, double seconds) {
  for (double due = clock_now() + seconds; !controller->pending && clock_now() < due;)
    await(controller->requested, 1 + (int)(1000 * (due - clock_now())));
}

static void steer(Controller *controller, const Request *request) {
  for (double seconds = 0; !controller->pending; rest(controller, seconds))
    publish(controller, request->look(request->context, &request->settings, &seconds));
}

static void watch(Controller *controller, const Request *request) {
  Watcher *watcher = watcher_create(controller->machine, &request->targets);
  Gpus *gpus = gpus_open(controller->machine, PCI_DEVICES);
  watcher_add_gpus(watcher, gpus);
  Sampler *sampler = NULL;
  while (!controller->pending) {
    Snapshot *snapshot = watcher_look(watcher);
    if (!sampler && controller->sampling && !targets_survey(&request->targets) &&
        !has_several_jobs(snapshot))
      sampler = sampler_for_running(controller->machine);
    sampler_follow(sampler, snapshot);
    snapshot->program = sampler_report(sampler, NULL);
    explain(controller->machine, snapshot);
    publish(controller, snapshot);
    rest(controller, watcher_rest(watcher, WATCH_CPU_SHARE));
  }
  sampler_free(sampler);
  watcher_free(watcher);
  gpus_close(gpus);
}

static void stop_monitoring(Controller *controller) {
  if (controller->monitor) watcher_free(controller->monitor);
  controller->monitor = NULL;
}

static void monitor(Controller *controller, Experiment *idle) {
  if (!controller->monitor) {
    publish(controller, experiment_look(idle)); // the first look at many processes takes a while
    controller->monitor = monitor_create(controller->machine);
    controller->next_look = 0;
  }
  // A key must not bring a look forward: in a short window, bursts pass for steady work.
  for (;;) {
    rest(controller, controller->next_look - clock_now());
    if (controller->pending) return;
    Snapshot *snapshot = experiment_look(idle);
    snapshot->overview = monitor_look(controller->machine, controller->monitor, controller->chosen);
    explain(controller->machine, snapshot);
    publish(controller, snapshot);
    controller->next_look = clock_now() + monitor_rest(controller->monitor);
  }
}

static void serve_machine(Controller *controller) {
  Experiment *experiment =
      experiment_open(controller->machine, &controller->pending, publish, controller);
  for (Request request;;) {
    bool fresh = take_request(controller, &request);
    if (request.quit || request.running || request.study || targets_named(&request.targets))
      stop_monitoring(controller);
    if (request.quit) break;
    if (request.study || request.look || (fresh && request.ends_experiment)) {
      experiment_close(experiment); // its threads and memory would disturb what is measured
      if (request.study)
        request.study(controller->machine, &controller->pending, publish, controller,
                      &controller->outcome);
      else if (request.look || targets_named(&request.targets))
        (request.look ? steer : watch)(controller, &request);
      experiment = experiment_open(controller->machine, &controller->pending, publish, controller);
      if (controller->pending) continue;
    }
    if (fresh && request.running) run_trial(controller, experiment, &request);
    if (fresh && !request.running) experiment_pause(experiment, request.trial);
    if (controller->pending) continue;
    if (controller->monitoring && experiment_phase(experiment) == PHASE_IDLE) {
      monitor(controller, experiment);
      continue;
    }
    publish(controller, experiment_look(experiment));
    await(controller->requested, fresh ? FIRST_LOOK_MS : IDLE_LOOK_MS);
  }
  experiment_close(experiment);
}

static void *serve(void *context) {
  Controller *controller = context;
  pthread_setname_np(pthread_self(), "controller");
  (controller->machine->modelled ? serve_model : serve_machine)(controller);
  eventfd_write(controller->stopped, 1);
  return NULL;
}

static void free_controller(Controller *controller) {
  profile_free(controller->machine->profile);
  free(controller->machine);
  snapshot_free(controller->newest);
  close(controller->requested);
  close(controller->published);
  close(controller->stopped);
  free(controller);
}

Controller *controller_start(const Machine *machine, Error *error) {
  Controller *controller = allocate(1, sizeof *controller);
  int flags = EFD_CLOEXEC | EFD_NONBLOCK;
  Machine *own = allocate(1, sizeof *own);
  *own = *machine;
  own->profile = profile_copy(machine->profile, machine->node_count);
  *controller = (Controller){own,
                             .lock = PTHREAD_MUTEX_INITIALIZER,
                             .request.settings = settings_default(),
                             .deadline = INFINITY,
                             .requested = eventfd(0, flags),
                             .published = eventfd(0, flags),
                             .stopped = eventfd(0, flags)};
  int failure =
      controller->stopped < 0 ? errno : thread_start(&controller->thread, serve, controller);
  if (!failure) return controller;
  error_set(error, "the engine cannot start: %s", strerror(failure));
  free_controller(controller);
  return NULL;
}

static void post(Controller *controller, Request request) {
  pthread_mutex_lock(&controller->lock);
  controller->request = request;
  controller->pending = true;
  pthread_mutex_unlock(&controller->lock);
  eventfd_write(controller->requested, 1);
}

void controller_request(Controller *controller, const Settings *settings, bool running,
                        unsigned trial) {
  post(controller, (Request){*settings, running, false, trial});
}

void controller_watch(Controller *controller, const Targets *targets, unsigned trial) {
  post(controller,
       (Request){settings_default(), .trial = trial, .ends_experiment = true, .targets = *targets});
}

void controller_steer(Controller *controller, Steerer *look, void *context,
                      const Settings *settings, unsigned trial) {
  post(controller, (Request){*settings, .trial = trial, .look = look, .context = context});
}

void controller_study(Controller *controller, Study *study, const Settings *settings, bool running,
                      unsigned trial) {
  post(controller, (Request){*settings, running, false, trial, .study = study});
}

void controller_sample(Controller *controller, bool wanted) { controller->sampling = wanted; }

void controller_monitor(Controller *controller, bool wanted, int chosen) {
  controller->monitoring = wanted;
  controller->chosen = chosen;
}

void controller_run_until(Controller *controller, double deadline) {
  controller->deadline = deadline;
}

bool controller_stop(Controller *controller) {
  post(controller, (Request){settings_default(), .quit = true});
  for (double end = clock_now() + STOP_MS / 1e3; !await(controller->stopped, STOP_MS);)
    if (clock_now() >= end) return false; // or else a signal cut the wait short
  pthread_join(controller->thread, NULL);
  free_controller(controller);
  return true;
}

int controller_descriptor(const Controller *controller) { return controller->published; }

Snapshot *controller_take(Controller *controller) {
  await(controller->published, 0);
  return atomic_exchange(&controller->newest, NULL);
}
