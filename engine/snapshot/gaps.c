#include "engine/launch/launchers.h"
#include "engine/snapshot/jobs.h"

typedef struct {
  Gap gap;
  const char *id;
  bool forbids;      // an all-clear
  const char *brief; // a clause if it does, and else a noun
  const char *part;  // of each process that has the gap; or NULL if `cause` is the whole sentence
  const char *cause;
} Kind;

// The weightiest first.
static const Kind kinds[] = {
    {.gap = GAP_RECORDING, .id = "recording", .forbids = true, .brief = "a recording is damaged"},
    {.gap = GAP_UNKNOWN_RULE,
     .id = "unknown-rule",
     .forbids = true,
     .brief = "a fault is of an unknown kind",
     .cause =
         "A fault that a newer numawhy recorded: this version does not know that kind of fault"},
    {.gap = GAP_OTHER_NODES, .id = "other-nodes", .forbids = true},
    {.gap = GAP_TASKS,
     .id = "tasks",
     .forbids = true,
     .brief = "a launcher's tasks were not seen",
     .cause = "The tasks of a launcher: they ran on other nodes, or have not started"},
    {.gap = GAP_PROCESSES,
     .id = "processes",
     .forbids = true,
     .brief = "part of the job is missing",
     .cause = "Part of the job: it did not run for long enough to be checked"},

    {.gap = GAP_INSIDE, .id = "inside", .forbids = true, .brief = "too few samples"},
    {.gap = GAP_HIDDEN,
     .id = "hidden",
     .forbids = true,
     .brief = "processes are hidden",
     .cause = "Some processes: /proc is mounted with hidepid, which hides other people's"},
    {.gap = GAP_TOO_MANY,
     .id = "too-many",
     .forbids = true,
     .brief = "too many processes",
     .cause = "Some processes: only 8,192 can be observed at once, and the active ones are chosen "
              "first"},
    {.gap = GAP_STOPPED,
     .id = "stopped",
     .forbids = true,
     .brief = "a process is stopped",
     .part = "work",
     .cause = "it is stopped by a signal or a debugger, or frozen"},
    {.gap = GAP_HELD_UP,
     .id = "held-up",
     .forbids = true,
     .brief = "threads mostly wait for a CPU",
     .part = "real CPU load",
     .cause = "its threads mostly wait for a CPU, so numawhy could not tell which are busy"},
    {.gap = GAP_SHORT_LIVED,
     .id = "short-lived",
     .forbids = true,
     .brief = "threads were too short-lived to check",
     .cause = "Threads that ended too soon to be checked. Check by hand that the job never runs "
              "more threads at once than it has CPUs"},
    {.gap = GAP_REST_OF_JOB, .id = "rest-of-job", .brief = "other nodes"},
    {.gap = GAP_ENVIRONMENT,
     .id = "environment",
     .brief = "environment",
     .part = "environment",
     .cause = "there is no permission to read it"},
    {.gap = GAP_PAGES,
     .id = "pages",
     .brief = "pages",
     .part = "pages",
     .cause = "there is no permission to read where they are"},
    {.gap = GAP_UNREAD_PAGES,
     .id = "unread-pages",
     .brief = "pages not yet read",
     .part = "pages",
     .cause = "they have not been read yet, because reading them stalls the job"},
    {.gap = GAP_GROWING_PAGES,
     .id = "growing-pages",
     .brief = "growing memory",
     .part = "pages",
     .cause = "its memory use is still changing, so their placement was not checked"},
    {.gap = GAP_CPUS,
     .id = "cpus",
     .brief = "threads' CPUs",
     .part = "CPUs",
     .cause = "this Linux kernel does not report where threads run"},
    {.gap = GAP_WAITS,
     .id = "waits",
     .brief = "run-queue wait",
     .part = "time spent waiting in the run queue",
     .cause = "this Linux kernel does not count it, so threads that share a CPU may look idle"},
    {.gap = GAP_GPUS,
     .id = "gpus",
     .brief = "use of GPUs",
     .part = "GPUs",
     .cause = "NVIDIA's library NVML does not tell numawhy which processes use them. That happens "
              "in a container, under MIG, and from outside the job's own GPUs"},
    {.gap = GAP_GPUS_LATE,
     .id = "gpus-late",
     .brief = "GPUs",
     .cause = "The GPUs: NVIDIA's library NVML had not answered yet. Watch the job for longer"},
    {.gap = GAP_ALLOCATION,
     .id = "allocation",
     .brief = "allocation",
     .part = "allocation",
     .cause = "no cpuset is visible, and a scheduler may have given the other CPUs to other jobs, "
              "so no other CPUs are suggested"},
};

#define EACH_KIND(kind, gaps)                                                                      \
  for (const Kind *kind = kinds; /* NOLINT(bugprone-macro-parentheses) */                          \
       (kind) < kinds + COUNT_OF(kinds); (kind)++)                                                 \
    if ((kind)->gap & (gaps))

bool gaps_forbid_all_clear(unsigned gaps) {
  EACH_KIND (kind, gaps)
    if (kind->forbids) return true;
  return false;
}

Text gaps_ids(unsigned gaps) {
  Text ids = {""};
  EACH_KIND (kind, gaps) text_join(&ids, " ", kind->id);
  return ids;
}

// The ranks of a step know its nodes, and a batch script knows those of the whole job.
static Text elsewhere(const Snapshot *snapshot, Gap gap) {
  Text where = text("the tasks on other nodes");
  for (int i = 0; snapshot && i < snapshot->process_count; i++) {
    const ProcessView *process = &snapshot->processes[i];
    if (!process->target || !(process->gaps & gap)) continue;
    Text known = launcher_elsewhere(process->environment);
    if (*known.s) where = known;
    if (*known.s && !launcher_spans_nodes(process->environment)) break;
  }
  return where;
}

void gaps_describe(Snapshot *snapshot) {
  snapshot->unseen.count = 0;
  EACH_PROCESS (process, snapshot) snapshot->gaps |= process->target ? process->gaps : 0;
  EACH_KIND (kind, snapshot->gaps) {
    int count = 0;
    EACH_PROCESS (process, snapshot) count += process->target && process->gaps & kind->gap;
    Text whose = count ? text("%d process%s", count, count > 1 ? "es" : "") : text("the job");
    if (kind->gap & (GAP_OTHER_NODES | GAP_REST_OF_JOB))
      notes_add(&snapshot->unseen,
                text("The rest of the job: %s.", elsewhere(snapshot, kind->gap).s));
    else if (kind->part)
      notes_add(&snapshot->unseen, text("The %s of %s: %s.", kind->part, whose.s, kind->cause));
    else if (kind->cause)
      notes_add(&snapshot->unseen, text("%s.", kind->cause));
  }
}

Text gaps_in_brief(const Snapshot *snapshot, unsigned gaps) {
  Text clauses = {""}, nouns = {""};
  EACH_KIND (kind, gaps) {
    if (kind->gap == GAP_OTHER_NODES)
      text_join(&clauses, "; ", text("%s were not seen", elsewhere(snapshot, kind->gap).s).s);
    else
      text_join(kind->forbids ? &clauses : &nouns, kind->forbids ? "; " : ", ", kind->brief);
  }
  return *clauses.s || !*nouns.s ? clauses : text("not seen: %s", nouns.s);
}
