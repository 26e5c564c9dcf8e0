// Launchers and their tasks. Those of srun are not its children but slurmstepd's, and any
// launcher's may run on other nodes.
#include "engine/observe/roster.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const double working_seconds = 0.2;

// The launcher whose command it is. srun forks a helper, which launches nothing.
static const Launcher *command_of(const Subject *subject) {
  return subject->forked ? NULL : launcher_with_command(subject->view.name);
}

static bool is_plumbing(const Subject *subject) {
  const char *name = subject->view.name;
  return launcher_with_command(name) || launcher_with_daemon(name) || is_remote_client(name);
}

bool lacks_tasks(const Subject *subject) { return !subject->has_tasks && command_of(subject); }

static bool is_daemons_child(const Subject *subject) {
  return !subject->parent || launcher_with_daemon(subject->parent->view.name);
}

static bool could_have_launched(const Subject *client, const Subject *task) {
  return client != task && client->listed.user == task->listed.user &&
         client->view.started <= task->view.started;
}

// Where the port cannot be read, a step is a client's if no other could have launched it.
static bool is_only_candidate(const Roster *roster, const Subject *client, const Subject *task) {
  const Membership *its = &task->membership;
  if (!its->on_its_node || !its->step || !isdigit((unsigned char)*its->step)) return false;
  EACH_SUBJECT (other, roster) {
    bool candidate = !strcmp(other->view.name, client->view.name) && command_of(other) &&
                     could_have_launched(other, task) && (!other->step || other->step == its->step);
    if (candidate) roster_identify(roster, other);
    if (candidate && other->membership.job)
      candidate = membership_matches(its, other->membership.job);
    if (candidate != (other == client)) return false;
  }
  return true;
}

// A task's environment names the port on which its srun listens.
static bool adopt_tasks_of(const Roster *roster, Subject *client, const char *port_variable) {
  char *ports = NULL;
  bool grew = false;
  EACH_SUBJECT (task, roster) {
    if (!task->fresh || task->launched || !could_have_launched(client, task) ||
        !is_daemons_child(task))
      continue;
    roster_identify(roster, task);
    Text port = environment_word(task->membership.environment, port_variable);
    if (*port.s && !ports) ports = listening_ports(client->view.pid);
    if (*port.s ? !words_hold(ports, port.s) : !is_only_candidate(roster, client, task)) continue;
    client->step = task->membership.step;
    grew = task->view.target = task->launched = true;
  }
  // We may be its only task ourselves.
  Text own_port = environment_word(roster->own.environment, port_variable);
  if (client->fresh && *own_port.s && !ports) ports = listening_ports(client->view.pid);
  if (words_hold(ports, own_port.s)) client->step = roster->own.step;
  free(ports);
  return grew;
}

bool roster_adopt_tasks(const Roster *roster) {
  bool grew = false;
  EACH_SUBJECT (client, roster) {
    const Launcher *launcher = client->view.target ? command_of(client) : NULL;
    if (launcher && launcher->port) grew |= adopt_tasks_of(roster, client, launcher->port);
  }
  return grew;
}

// A launcher's own child may be its prologue, or a part of a script of that name.
static bool is_task(const Subject *subject) {
  const char *environment = subject->membership.environment;
  return !is_plumbing(subject) && (!environment || !*environment || launcher_of(environment) ||
                                   subject->listed.stat.run_seconds >= working_seconds);
}

void roster_follow_launchers(const Roster *roster) {
  EACH_SUBJECT (subject, roster) {
    bool changed = subject->fresh || !subject->idle_looks;
    if (!subject->view.target || (!subject->step && !(changed && is_task(subject)))) continue;
    int depth = 0; // a reused pid could close a circle
    for (Subject *above = subject; above && above->view.target && depth++ < roster->census.count;
         above = above->parent) {
      above->has_tasks |= above != subject || subject->step;
      subject->launched |= above->launched || command_of(above);
    }
  }
}

// Whether we were started on each of the job's nodes, so that others of us see the rest.
static bool covers_job(const Roster *roster, const Membership *job) {
  const Membership *own = &roster->own;
  if (!own->scheduler || own->job != job->job || !own->step) return false;
  int nodes = environment_number(own->environment, own->scheduler->step_node_count);
  return nodes > 1 && !environment_has(own->environment, own->scheduler->terminal) &&
         nodes >= environment_number(own->environment, own->scheduler->job_node_count);
}

static bool job_has_other_nodes(const Roster *roster, const Membership *job) {
  if (!job->scheduler) return false;
  Text nodes = environment_word(job->environment, job->scheduler->job_nodes);
  return environment_number(job->environment, job->scheduler->job_node_count) > 1 ||
         (*nodes.s && !job->on_its_node && strcmp(nodes.s, roster->machine->name) != 0);
}

// Rather than one of its steps, or some of its processes.
static bool is_judged_whole(const Targets *targets, const Membership *job) {
  if (targets_survey(targets)) return true;
  Text id;
  for (const char *ids = targets->jobs; words_next(&ids, &id);)
    if (!strchr(id.s, '.') && membership_matches(job, id.s)) return true;
  return false;
}

unsigned roster_gaps_elsewhere(const Roster *roster, const Subject *subject, bool job_is_busy) {
  const Targets *targets = &roster->targets;
  const Membership *membership = &subject->membership;
  bool covered = covers_job(roster, membership), survey = targets_survey(targets);
  if (lacks_tasks(subject)) return covered && job_is_busy ? GAP_REST_OF_JOB : GAP_TASKS;
  if (!covered && !survey && !job_is_busy && !subject->has_tasks &&
      is_remote_client(subject->view.name))
    return GAP_TASKS;
  if (is_judged_whole(targets, membership) && job_has_other_nodes(roster, membership))
    return covered ? GAP_REST_OF_JOB : GAP_OTHER_NODES;
  if (!launcher_spans_nodes(membership->environment)) return 0;
  if ((subject->launched || targets->jobs || survey) && !covered) return GAP_OTHER_NODES;
  // A doctor that the launcher has started has its fellows on the other nodes.
  return same_launch(roster->own.environment, membership->environment) ? 0 : GAP_REST_OF_JOB;
}
