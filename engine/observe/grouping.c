// Which processes make one job: a scheduler's job, or else a tree of processes that begins below
// an interactive shell, a terminal multiplexer or a service.
#include "engine/observe/roster.h"

#include "engine/snapshot/jobs.h"

#include <string.h>

static bool starts_unrelated_work(const ProcessView *process) {
  return process->pid == 1 || is_service(process->name);
}

// An interactive shell gives each command a process group of its own, and a script does not. But
// `timeout` takes one for itself.
static bool continues_tree(const Subject *child) {
  const Subject *parent = child->parent;
  if (parent->listed.user != child->listed.user || starts_unrelated_work(&parent->view))
    return false;
  return parent->listed.stat.group == child->listed.stat.group || !is_shell(parent->view.name) ||
         !strcmp(child->view.name, "timeout");
}

// A scheduler keeps processes of its own in a job's cgroups: its daemons, and Slurm a sleeping one.
static bool is_schedulers_own(const Subject *subject) {
  const Launcher *daemon = launcher_with_daemon(subject->view.name);
  const char *step = subject->membership.step;
  return (daemon && daemon->job) || (step && !strcmp(step, "extern") && !subject->listed.user &&
                                     !strcmp(subject->view.name, "sleep"));
}

static int job_of(const Roster *roster, const Subject *subject) {
  const ProcessView *view = &subject->view;
  const Subject *parent = subject->parent;
  const Membership *membership = &subject->membership;
  if (membership->scheduler)
    return job_number(text("%s %s", membership->scheduler->name, membership->job));
  // What the user has named is one job, unless it is several users'.
  if (view->target && !targets_survey(&roster->targets))
    return parent && parent->view.target ? parent->view.job
           : view->ours                  ? 0
                                         : job_number(text("%s", view->user));
  // The group holds a pipeline together, and a script's children after it has ended.
  return parent && continues_tree(subject)
             ? parent->view.job
             : job_number(text("%s %d", view->user, subject->listed.stat.group));
}

// The bare id of an array's last task is also that of the whole array.
static const char *job_name(const Membership *membership) {
  const Launcher *scheduler = membership->scheduler;
  if (!scheduler) return NULL;
  Text id = scheduler->array_id ? environment_expand(membership->environment, scheduler->array_id)
                                : (Text){""};
  return text_intern(text("%s job %s", scheduler->name, *id.s ? id.s : membership->job).s);
}

// A process that is gone before it can be read has most likely had its parent's circumstances.
static void inherit_circumstances(ProcessView *view, const ProcessView *parent) {
  if (!view->environment && !census_read(view->pid, &(Listed){0}))
    view->environment = parent->environment;
  view->cpuset = parent->cpuset;
  view->allocation = parent->allocation;
  view->allocation_known = parent->allocation_known;
  view->allocation_size = parent->allocation_size;
  view->quota = parent->quota;
  view->quota_group = parent->quota_group;
}

void roster_identify(const Roster *roster, Subject *subject) {
  if (subject->identified) return;
  subject->identified = true;
  Subject *parent = subject->parent;
  if (parent) roster_identify(roster, parent);
  ProcessView *view = &subject->view;
  Membership *membership = &subject->membership;
  *membership = membership_read(view->pid, roster->census.environments);
  view->environment = membership->environment;
  if (parent && !membership->scheduler && !starts_unrelated_work(&parent->view)) {
    *membership = parent->membership; // it may have cleared its environment
    membership->environment = view->environment;
  }
  if (is_schedulers_own(subject)) *membership = (Membership){.environment = view->environment};
  view->user = user_name(subject->listed.user);
  view->job = job_of(roster, subject);
  view->job_name = parent && parent->membership.job == membership->job ? parent->view.job_name
                                                                       : job_name(membership);
  if (parent && parent->view.target && !view->allocation_size)
    inherit_circumstances(view, &parent->view);
}
