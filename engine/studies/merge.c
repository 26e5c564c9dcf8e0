#include "engine/studies/merge.h"

#include "engine/studies/overlay.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// What a recording says of its host.
typedef struct {
  const char *path;
  const char *name, *full_name, *boot; // interned. The first release stored only the first
  int cpu_count, node_count;
  bool judged;
} File;

struct Merge {
  File *files, *next, *end;
  Ledger ledger;
};

static Recording *open_recording(Merge *merge, const char *path, Error *error) {
  Recording *recording = recording_open(path, error);
  if (recording && !recording_was_cut(recording)) return recording;
  if (recording) error_set(error, "The end of %s: it was cut short", path);
  ledger_add_damage(&merge->ledger, error);
  return recording;
}

Merge *merge_open(const char *const *paths, int count, Error *error) {
  Merge *merge = allocate(1, sizeof *merge);
  merge->files = merge->next = merge->end = allocate(count, sizeof(File));
  merge->ledger.roll = roll_create();
  for (int i = 0; i < count; i++) {
    Recording *recording = open_recording(merge, paths[i], error);
    if (!recording) continue;
    const Machine *machine = recording_machine(recording);
    *merge->end++ = (File){.path = paths[i],
                           .name = text_intern(machine->name),
                           .full_name = text_intern(machine->host),
                           .boot = text_intern(recording_origin(recording)->boot),
                           .cpu_count = machine->cpu_count,
                           .node_count = machine->node_count};
    recording_close(recording);
  }
  if (merge->end > merge->files) return merge;
  merge_close(merge, NULL);
  return NULL;
}

unsigned merge_close(Merge *merge, Notes *unseen) {
  unsigned gaps = merge->ledger.gaps;
  if (roll_report_missing(merge->ledger.roll, unseen)) gaps |= GAP_PROCESSES;
  for (int i = 0; i < merge->ledger.unseen.count; i++)
    notes_add(unseen, merge->ledger.unseen.lines[i]);
  roll_free(merge->ledger.roll);
  free(merge->files);
  free(merge);
  return gaps;
}

static bool may_be_equal(const char *a, const char *b) { return a == b || !*a || !*b; }

static bool is_same_host(const File *a, const File *b) {
  return a->name == b->name && may_be_equal(a->full_name, b->full_name) &&
         may_be_equal(a->boot, b->boot) && a->cpu_count == b->cpu_count &&
         a->node_count == b->node_count;
}

// The short name, unless another host has it too.
static void name_host(const Merge *merge, const File *file, Machine *machine) {
  for (const File *other = merge->files; other < merge->end; other++) {
    if (other->name != file->name || is_same_host(file, other)) continue;
    if (other->full_name == file->full_name && *file->boot) {
      snprintf(machine->name, sizeof machine->name, "%.48s (boot %.8s)", file->full_name,
               file->boot);
      return;
    }
    if (*file->full_name) snprintf(machine->name, sizeof machine->name, "%s", file->full_name);
  }
}

static bool is_among_faults(const Findings *findings, const Finding *fault) {
  int pid = 0;
  for (bool found = true; found && pid < fault->pid_count; pid += found) {
    found = false;
    for (const Finding *other = findings->list; other < findings->list + findings->count; other++)
      found |=
          other->fault && other->rule == fault->rule && finding_has_pid(other, fault->pids[pid]);
  }
  return pid == fault->pid_count;
}

// A file may be named twice.
static bool is_same_run(const ProgramView *whole, const ProgramView *part) {
  for (int i = 0; whole && part && part->thread_count && i < whole->thread_count; i++)
    if (whole->threads[i].tid == part->threads->tid &&
        whole->threads[i].samples == part->threads->samples)
      return true;
  return false;
}

// Joins two verdicts of one host, and frees the one whose map is less telling.
static Snapshot *join(Snapshot *first, Snapshot *second, bool with_notes) {
  if (!first || !second) return first ? first : second;
  bool swap = !findings_faults(&first->findings) &&
              (findings_faults(&second->findings) ||
               (with_notes && !first->findings.count && second->findings.count));
  Findings all = first->findings;
  first->findings = (Findings){0};
  for (const Finding *finding = second->findings.list;
       finding < second->findings.list + second->findings.count; finding++)
    if (with_notes || (finding->fault && !is_among_faults(&all, finding)))
      findings_add(&all, finding);
  Snapshot *kept = swap ? second : first, *dropped = swap ? first : second;
  findings_free(&kept->findings);
  kept->findings = all;
  kept->gaps |= dropped->gaps;
  if (!is_same_run(kept->program, dropped->program))
    program_merge(&kept->program, dropped->program);
  for (int i = 0; i < dropped->unseen.count; i++)
    notes_add(&kept->unseen, dropped->unseen.lines[i]);
  snapshot_free(dropped);
  return kept;
}

static int compare_starts(const void *left, const void *right) {
  double a = recording_time(*(Recording *const *)left, 0),
         b = recording_time(*(Recording *const *)right, 0);
  return (a > b) - (a < b);
}

// How many of the first overlap in time, one with the next.
static int count_overlapping(Recording *const *recordings, int count) {
  int taken = 0;
  for (double end = recording_time(*recordings, 0);
       taken < count && recording_time(recordings[taken], 0) <= end; taken++)
    end = MAX(end, recording_time(recordings[taken], recording_length(recordings[taken]) - 1));
  return taken;
}

static Snapshot *judge_host(Recording **recordings, int count, Ledger *ledger) {
  qsort(recordings, (size_t)count, sizeof(Recording *), compare_starts);
  Snapshot *all = NULL;
  int too_short = 0;
  for (int first = 0, overlapping; first < count; first += overlapping) {
    overlapping = count_overlapping(recordings + first, count - first);
    Snapshot *part =
        overlapping > 1 ? overlay_judge(recordings + first, overlapping, ledger) : NULL;
    // Together they may know better than a note. But a fault has proof.
    for (int i = first; i < first + overlapping; i++) {
      Snapshot *alone = overlay_judge(&recordings[i], 1, ledger);
      too_short += !alone;
      part = join(part, alone, false);
    }
    all = join(all, part, true);
  }
  if (all && too_short) {
    ledger->gaps |= GAP_PROCESSES;
    notes_add(&ledger->unseen,
              text("The job in %d recording%s of %s: it ended before it could be checked.",
                   too_short, plural(too_short), recording_machine(*recordings)->name));
  }
  return all;
}

void host_free(const Host *host) {
  snapshot_free(host->snapshot);
  machine_free(host->machine);
}

bool merge_next(Merge *merge, Host *host) {
  malloc_trim(0); // the little that is kept of each host would else pin the large holes between
  Recording **recordings = reallocate(NULL, merge->end - merge->next, sizeof(Recording *));
  const File *first = NULL;
  int count = 0;
  for (File *file = merge->next; file < merge->end; file++) {
    if (file->judged || (first && !is_same_host(first, file))) continue;
    file->judged = true;
    Error error;
    Recording *recording = open_recording(merge, file->path, &error);
    if (!recording) continue;
    const Machine *machine = recording_machine(recording),
                  *known = count ? recording_machine(*recordings) : machine;
    if (machine->cpu_count != known->cpu_count || machine->node_count != known->node_count) {
      error_set(&error, "%s: the file has changed since it was opened", file->path);
      ledger_add_damage(&merge->ledger, &error);
      recording_close(recording);
      continue;
    }
    recordings[count++] = recording;
    if (!first) first = merge->next = file;
  }
  if (first) {
    host->snapshot = judge_host(recordings, count, &merge->ledger);
    host->machine = recording_close_but_machine(*recordings);
    name_host(merge, first, host->machine);
    if (host->snapshot && host->snapshot->program) // its ranks may share cores and caches
      program_measure_mask(host->machine, host->snapshot->program);
  }
  for (int i = 1; i < count; i++) recording_close(recordings[i]);
  free(recordings);
  return first;
}
