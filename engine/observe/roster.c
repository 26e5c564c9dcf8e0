#include "engine/observe/roster.h"

#include "engine/observe/watcher.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// A process that has slept for so many looks is read again only once in so many.
enum { ASLEEP_LOOKS = 4, SLEEPERS_PERIOD = 8 };
// A launcher that lived for less may have had tasks that came and went between two looks.
static const double lasting_seconds = 5;
// Many such, or clients such as ssh, count once they have filled this much of the run.
static const double notable_share = 0.1, notable_seconds = 2;

// A Listed begins with its pid.
static int compare_pids(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

Roster roster_create(const Machine *machine, const Targets *targets) {
  Roster roster = {.machine = machine,
                   .targets = *targets,
                   .began = clock_now(),
                   .own = membership_read(getpid(), NULL),
                   .own_launcher = targets->our_step ? own_launcher_pid() : 0,
                   .partial = census_is_partial()};
  roster.targets.roots = allocate(targets->count, sizeof(Listed));
  for (int i = 0; i < targets->count; i++) roster.targets.roots[i] = targets->roots[i];
  qsort(roster.targets.roots, (size_t)targets->count, sizeof(Listed), compare_pids);
  return roster;
}

static void subject_free(Subject *subject) {
  if (subject) free(subject->view.node_bytes);
  free(subject);
}

static void free_environments(const Census *census) {
  if (census->environments) text_pool_free(census->environments);
  free(census->environments);
}

void roster_free(Roster *roster) {
  for (int i = 0; i < roster->census.count; i++) subject_free(roster->subjects[i]);
  free(roster->subjects);
  free(roster->census.list);
  free(roster->left_out);
  free(roster->targets.roots);
  free_environments(&roster->census);
}

static bool is_named(const Roster *roster, const Listed *process) {
  const Listed *root =
      census_find(&(Census){roster->targets.count, roster->targets.roots}, process->pid);
  return root && root->stat.started == process->stat.started;
}

static bool is_in_a_named_job(const Roster *roster, Subject *subject) {
  roster_identify(roster, subject);
  Text id;
  for (const char *ids = roster->targets.jobs; words_next(&ids, &id);)
    if (membership_matches(&subject->membership, id.s)) return true;
  return false;
}

static bool is_in_our_step(const Roster *roster, Subject *subject) {
  if (!roster->own_launcher || subject->view.parent != roster->own_launcher) return false;
  roster_identify(roster, subject);
  // A task may have cleared its environment. A daemon has no other children, but a shell has.
  const char *environment = subject->membership.environment;
  return same_launch(roster->own.environment, environment) ||
         (subject->view.ours && !launcher_of(environment) &&
          (!subject->parent || launcher_with_daemon(subject->parent->view.name)));
}

static bool is_root(const Roster *roster, Subject *subject) {
  const Targets *targets = &roster->targets;
  return targets->everyone || words_hold(targets->users, text("%u", subject->listed.user).s) ||
         is_named(roster, &subject->listed) ||
         (targets->jobs && is_in_a_named_job(roster, subject)) || is_in_our_step(roster, subject);
}

static void update(Subject *subject, const Listed *now) {
  ProcessView *view = &subject->view;
  const Listed *before = &subject->listed;
  subject->fresh =
      !before->pid || strcmp(before->stat.name, now->stat.name) != 0 || before->user != now->user;
  if (subject->fresh) {
    subject->circumstances_due = subject->pages_due = 0;
    subject->identified = false;
    view->program = NULL;
  }
  bool ran = now->stat.run_seconds > before->stat.run_seconds || now->stat.state == 'R' ||
             (subject->fresh && before->pid);
  subject->idle_looks = ran ? 0 : subject->idle_looks + 1;
  subject->listed = *now;
  view->pid = now->pid;
  view->parent = now->stat.parent;
  view->started = now->stat.started;
  view->ours = now->user == getuid();
  memcpy(view->name, now->stat.name, NAME_SIZE);
}

static bool was_left_out(const Roster *roster, int pid) {
  return roster->left_out_count &&
         bsearch(&pid, roster->left_out, (size_t)roster->left_out_count, sizeof pid, compare_pids);
}

static bool sleeps_on(const Roster *roster, Subject *subject) {
  if (!roster->targets.only_awake)
    return !subject->view.target && subject->idle_looks >= ASLEEP_LOOKS;
  return !subject_time(subject, roster->period) && !subject->awake_looks && !subject->fresh;
}

// Takes its subject out of the last census, or makes one. NULL if the census leaves it out.
static Subject *carry_over(Roster *roster, int pid, bool thorough) {
  const Listed *old = census_find(&roster->census, pid);
  Subject **place = old ? &roster->subjects[old - roster->census.list] : &(Subject *){NULL},
          *subject = *place;
  bool due = thorough || (pid + roster->looks) % SLEEPERS_PERIOD == 0;
  if (!due && was_left_out(roster, pid)) return NULL;
  if (subject && sleeps_on(roster, subject) && !due) {
    *place = NULL;
    return subject;
  }
  Listed now;
  if (!census_read(pid, &now)) return NULL;
  if (subject && subject->view.started == now.stat.started) {
    *place = NULL;
  } else {
    subject = allocate(1, sizeof *subject);
    subject->view = process_unknown(roster->machine);
    subject->first_seen = clock_now();
    subject->cpu_seconds = roster->targets.only_awake ? proc_cpu_seconds(pid) : NAN;
    subject->load = NAN;
  }
  update(subject, &now);
  if (roster->targets.only_awake) subject_describe(subject);
  return subject;
}

static void note_end(Roster *roster, const Subject *subject) {
  if (!subject->view.target || targets_survey(&roster->targets)) return;
  if (roster->looks < LOOKS_FOR_A_VERDICT && is_named(roster, &subject->listed))
    roster->gaps |= GAP_PROCESSES;
  double seconds = clock_now() - subject->first_seen;
  if (lacks_tasks(subject) && seconds >= lasting_seconds) roster->gaps |= GAP_TASKS;
  if (subject->gaps & GAP_TASKS) roster->taskless_seconds += seconds;
}

unsigned roster_gaps(const Roster *roster) {
  bool notable = roster->taskless_seconds >=
                 MAX(notable_seconds, notable_share * (clock_now() - roster->began));
  return roster->gaps | (notable ? GAP_TASKS : 0);
}

static void take_census(Roster *roster, bool thorough) {
  int count, *pids = proc_list("/proc", &count), left_out = 0;
  qsort(pids, (size_t)count, sizeof *pids, compare_pids);
  Census census = {.list = allocate(count, sizeof(Listed)),
                   .environments = allocate(1, sizeof(TextPool))};
  Subject **subjects = allocate(count, sizeof(Subject *));
  for (int i = 0; i < count; i++) {
    Subject *subject = carry_over(roster, pids[i], thorough);
    if (!subject) pids[left_out++] = pids[i];
    if (!subject) continue;
    // Those of the processes that have ended are left behind.
    subject->view.environment = text_keep(census.environments, subject->view.environment);
    subject->membership.environment =
        text_keep(census.environments, subject->membership.environment);
    census.list[census.count] = subject->listed;
    subjects[census.count++] = subject;
  }
  for (int i = 0; i < roster->census.count; i++)
    if (roster->subjects[i]) note_end(roster, roster->subjects[i]);
  for (int i = 0; i < roster->census.count; i++) subject_free(roster->subjects[i]);
  free(roster->subjects);
  free(roster->census.list);
  free(roster->left_out);
  free_environments(&roster->census);
  roster->census = census;
  roster->subjects = subjects;
  roster->left_out = pids;
  roster->left_out_count = left_out;
  EACH_SUBJECT (subject, roster) {
    const Listed *parent = census_find(&census, subject->view.parent);
    subject->parent = parent ? subjects[parent - census.list] : NULL;
    if (subject->fresh) subject->forked = parent && !strcmp(parent->stat.name, subject->view.name);
  }
}

static void adopt_descendants(const Roster *roster) {
  const Targets *targets = &roster->targets;
  // A survey of root's processes would else take in everyone's.
  for (bool grew = !targets_survey(targets); grew;) {
    grew = false;
    EACH_SUBJECT (subject, roster) {
      bool supervised = targets->supervisor && subject->view.parent == targets->supervisor;
      if (!subject->view.target &&
          (supervised || (subject->parent && subject->parent->view.target)))
        grew = subject->view.target = true;
    }
  }
}

void roster_renew(Roster *roster, bool thorough) {
  roster->period = clock_now() - roster->renewed;
  roster->renewed += roster->period;
  take_census(roster, thorough);
  EACH_SUBJECT (subject, roster)
    if (subject->fresh && !subject->view.target && is_root(roster, subject)) {
      subject->view.target = true;
      subject->identified = false; // a target's job is found in another way
    }
  do adopt_descendants(roster);
  while (roster_adopt_tasks(roster));
  EACH_SUBJECT (subject, roster)
    if (subject->view.target) roster_identify(roster, subject);
  roster_follow_launchers(roster);
  roster->looks++;
}
