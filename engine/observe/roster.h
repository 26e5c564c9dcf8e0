// A node's processes from one look to the next, and which of them are the targets. A process is
// followed by its pid and its start time, so one that takes over a pid is not mistaken for it.
#pragma once

#include "engine/observe/subject.h"
#include "engine/observe/targets.h"

// NOLINTBEGIN(bugprone-macro-parentheses): `subject` is being declared
#define EACH_SUBJECT(subject, roster)                                                              \
  for (Subject * subject, **at_##subject = (roster)->subjects;                                     \
       at_##subject < (roster)->subjects + (roster)->census.count && (subject = *at_##subject);    \
       at_##subject++)
// NOLINTEND(bugprone-macro-parentheses)

typedef struct {
  const Machine *machine;
  Targets targets;
  Census census;
  Subject **subjects; // one for each of the census
  int *left_out;      // pids that are in /proc, but not in the census
  int left_out_count;
  int looks;
  double renewed, period;         // when that was last, and how long after the time before
  unsigned gaps;                  // of targets that have ended unjudged
  double began, taskless_seconds; // the lives of ended launchers and clients with no task here

  Membership own;
  int own_launcher;
  bool partial; // hidepid
} Roster;

Roster roster_create(const Machine *machine, const Targets *targets);
void roster_free(Roster *roster);

// Takes the census again. Unless it is `thorough`, it reads only a few of the processes that are
// asleep and no targets. A target stays one, even when its parent has gone.
void roster_renew(Roster *roster, bool thorough);

// Those of the targets that have ended.
unsigned roster_gaps(const Roster *roster);

// In grouping.c: sets a process's membership, job and user. The targets have them already.
void roster_identify(const Roster *roster, Subject *subject);

// In tasks.c: makes targets of the tasks that the targets have launched. False if there are no new
// ones.
bool roster_adopt_tasks(const Roster *roster);
// Notes which launchers have tasks here.
void roster_follow_launchers(const Roster *roster);
// Whether it is a launcher's command, of which no task has been seen.
bool lacks_tasks(const Subject *subject);
// What is unseen of a target's job because it runs elsewhere.
unsigned roster_gaps_elsewhere(const Roster *roster, const Subject *subject, bool job_is_busy);
