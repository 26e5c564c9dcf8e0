// Joins what was sampled of ranks apart, as if one sampler had seen them all.
#include "engine/snapshot/program.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// A function with less of a rank's time may have missed the other ranks' lists by chance.
static const double least_serial_work = 0.02;

// Whichever is known, if only one is.
static double weighted_mean(double a, double a_weight, double b, double b_weight) {
  if (isnan(a) || isnan(b)) return isnan(a) ? b : a;
  return a_weight + b_weight > 0 ? (a * a_weight + b * b_weight) / (a_weight + b_weight) : a;
}

static ProgramArray copy_array(const ProgramArray *array, int node_count, bool same_nodes) {
  ProgramArray copy = *array, unknown = program_array_unknown(node_count);
  copy.page_share = unknown.page_share;
  if (same_nodes)
    memcpy(copy.page_share, array->page_share, (size_t)node_count * sizeof(double));
  else
    memcpy(copy.view.node, unknown.view.node, sizeof copy.view.node);
  return copy;
}

static ProgramView *copy_program(const ProgramView *program, int node_count) {
  ProgramView *copy = allocate(1, sizeof *copy);
  *copy = *program;
  copy->node_count = node_count;
  copy->threads = allocate(program->thread_count, sizeof(ThreadTime));
  for (int i = 0; i < program->thread_count; i++) copy->threads[i] = program->threads[i];
  for (int i = 0; i < program->array_count; i++)
    copy->arrays[i] =
        copy_array(&program->arrays[i], node_count, node_count == program->node_count);
  return copy;
}

ProgramView *program_for(const Machine *machine, const ProgramView *program) {
  return copy_program(program, machine->node_count);
}

// To shares of a longer wall time, for the rest of which the threads sleep.
static void stretch(ProgramView *program, double wall_seconds) {
  double factor = program->wall_seconds / wall_seconds;
  for (ThreadTime *thread = program->threads; thread < program->threads + program->thread_count;
       thread++) {
    double *shares[] = {&thread->work,   &thread->spin,   &thread->mpi,   &thread->waiting,
                        &thread->asleep, &thread->kernel, &thread->serial};
    for (int i = 0; i < COUNT_OF(shares); i++) *shares[i] *= factor;
    thread->asleep += 1 - factor;
  }
  for (int i = 0; i < program->hotspot_count; i++) program->hotspots[i].work *= factor;
  program->wall_seconds = wall_seconds;
}

static int compare_hotspots(const void *left, const void *right) {
  int64_t a = ((const Hotspot *)left)->samples, b = ((const Hotspot *)right)->samples;
  return (a < b) - (a > b);
}

static void join_hotspot(Hotspot *to, const Hotspot *other) {
  double a = (double)to->samples, b = (double)other->samples;
  to->streamed_gbs = weighted_mean(to->streamed_gbs, a, other->streamed_gbs, b);
  to->scattered = weighted_mean(to->scattered, a, other->scattered, b);
  to->arithmetic = weighted_mean(to->arithmetic, a, other->arithmetic, b);
  to->moving = weighted_mean(to->moving, a, other->moving, b);
  to->vectorised = weighted_mean(to->vectorised, a, other->vectorised, b);
  if (!isnan(other->data_bytes)) to->data_bytes = fmax(to->data_bytes, 0) + other->data_bytes;
  to->samples += other->samples;
  to->work += other->work;
  to->serial &= other->serial;
  to->only_tid = 0;
}

// Parallel regions are named after their function, so a name can be there twice.
static Hotspot *find_hotspot(Hotspot *list, int count, const Hotspot *wanted) {
  Hotspot *found = NULL;
  for (Hotspot *hotspot = list; hotspot < list + count; hotspot++)
    if (hotspot->place.function == wanted->place.function && hotspot->object == wanted->object &&
        (!found || hotspot->place.at == wanted->place.at))
      found = hotspot;
  return found;
}

static void join_hotspots(ProgramView *whole, const ProgramView *part) {
  Hotspot all[2 * MOST_HOTSPOTS];
  int count = whole->hotspot_count;
  double samples = (double)(whole->samples + part->samples);
  memcpy(all, whole->hotspots, sizeof whole->hotspots);
  for (const Hotspot *hotspot = part->hotspots; hotspot < part->hotspots + part->hotspot_count;
       hotspot++) {
    Hotspot *same = find_hotspot(all, whole->hotspot_count, hotspot);
    if (same)
      join_hotspot(same, hotspot);
    else
      all[count++] = *hotspot;
  }
  for (int i = 0; i < count; i++) all[i].share = (double)all[i].samples / samples;
  qsort(all, (size_t)count, sizeof *all, compare_hotspots);
  whole->hotspot_count = MIN(count, MOST_HOTSPOTS);
  memcpy(whole->hotspots, all, sizeof whole->hotspots);
}

static void join_array(ProgramArray *to, const ProgramArray *other, int node_count) {
  for (int node = 0; node < node_count; node++)
    to->page_share[node] = weighted_mean(to->page_share[node], to->view.bytes,
                                         other->page_share[node], other->view.bytes);
  to->local = weighted_mean(to->local, (double)to->samples, other->local, (double)other->samples);
  to->view.bytes += other->view.bytes;
  to->processes += other->processes;
  to->first_touch_threads += other->first_touch_threads;
  to->user_threads += other->user_threads;
  to->samples += other->samples;
  to->touch_samples += other->touch_samples;
  to->located_samples += other->located_samples;
  if (!to->first_touched.function) to->first_touched = other->first_touched;
}

static bool is_same_array(const ProgramArray *a, const ProgramArray *b) {
  return a->allocated.at == b->allocated.at && a->allocated.function == b->allocated.function &&
         !strcmp(a->view.name, b->view.name);
}

static int compare_arrays(const void *left, const void *right) {
  int64_t a = ((const ProgramArray *)left)->samples, b = ((const ProgramArray *)right)->samples;
  return (a < b) - (a > b);
}

static void join_arrays(ProgramView *whole, const ProgramView *part) {
  ProgramArray *all = allocate(2L * MOST_PROGRAM_ARRAYS, sizeof *all);
  bool joined[MOST_PROGRAM_ARRAYS] = {0};
  int count = whole->array_count;
  memcpy(all, whole->arrays, sizeof whole->arrays);
  for (int i = 0; i < part->array_count; i++) {
    ProgramArray array =
        copy_array(&part->arrays[i], whole->node_count, whole->node_count == part->node_count);
    int same = 0;
    while (same < whole->array_count && (joined[same] || !is_same_array(&all[same], &array)))
      same++;
    if (same < whole->array_count) {
      join_array(&all[same], &array, whole->node_count);
      joined[same] = true;
      free(array.page_share);
      continue;
    }
    for (int cell = 0; cell < STRIP_CELLS; cell++) // its threads have other numbers now
      array.view.thread[cell] = array.toucher[cell] = -1;
    all[count++] = array;
  }
  for (int i = 0; i < count; i++)
    all[i].share = (double)all[i].samples / (double)(whole->work_samples + part->work_samples);
  qsort(all, (size_t)count, sizeof *all, compare_arrays);
  whole->array_count = MIN(count, MOST_PROGRAM_ARRAYS);
  for (int i = whole->array_count; i < count; i++) free(all[i].page_share);
  memcpy(whole->arrays, all, sizeof whole->arrays);
  free(all);
}

// Seen alone, all the work of a rank without threads is serial. Among the others, only the
// functions that no other rank runs are.
static void find_serial_ranks(ProgramView *program) {
  program->serial_place = program->uneven_place = (CodePlace){0};
  program->serial_middle = NAN;
  for (int i = 0; i < program->thread_count; i++) program->threads[i].serial = 0;
  for (Hotspot *hotspot = program->hotspots; hotspot < program->hotspots + program->hotspot_count;
       hotspot++) {
    ThreadTime *runner = NULL;
    double others = 0;
    for (ThreadTime *thread = program->threads; thread < program->threads + program->thread_count;
         thread++)
      if (!runner && thread->tid == hotspot->only_tid)
        runner = thread;
      else
        others = fmax(others, thread->work);
    double alone = runner ? fmin(hotspot->work, 1 - others - runner->serial) : 0;
    hotspot->serial = runner && alone >= fmax(least_serial_work, hotspot->work / 2);
    if (!hotspot->serial) continue;
    runner->serial += alone;
    if (!program->serial_place.function) program->serial_place = hotspot->place;
  }
}

static void join_totals(ProgramView *whole, const ProgramView *part) {
  FalseSharing *sharing = &whole->false_sharing;
  int64_t shared_samples = sharing->samples + part->false_sharing.samples;
  if (part->false_sharing.samples > sharing->samples) *sharing = part->false_sharing;
  whole->samples += part->samples;
  whole->work_samples += part->work_samples;
  sharing->samples = shared_samples;
  sharing->share = whole->decoded ? (double)shared_samples / (double)whole->work_samples : NAN;
  whole->cpu_seconds += part->cpu_seconds;
  whole->peak_bytes += part->peak_bytes;
  whole->page_faults += part->page_faults;
  whole->repeated_faults += part->repeated_faults;
  whole->runs_commands |= part->runs_commands;
  whole->exit_status = MAX(whole->exit_status, part->exit_status);
  whole->helper_count += part->helper_count;
  idset_unite(&whole->mask, &part->mask);
  whole->cpus += part->cpus;
  whole->cores += part->cores;
  whole->cache_bytes += part->cache_bytes;
  whole->idle_share = fmin(whole->idle_share, part->idle_share);
  if (!whole->sampler) whole->sampler = part->sampler;
  for (int i = 0; i < part->unseen.count; i++) notes_add(&whole->unseen, part->unseen.lines[i]);
}

void program_merge(ProgramView **merged, const ProgramView *part) {
  if (!part) return;
  ProgramView *whole = *merged, *added = copy_program(part, part->node_count);
  if (!whole) {
    *merged = added;
    return;
  }
  double wall_seconds = fmax(whole->wall_seconds, added->wall_seconds);
  stretch(whole, wall_seconds);
  stretch(added, wall_seconds);
  join_hotspots(whole, added);
  join_arrays(whole, added);
  join_totals(whole, added);
  whole->threads =
      reallocate(whole->threads, whole->thread_count + added->thread_count, sizeof(ThreadTime));
  for (int i = 0; i < added->thread_count; i++)
    whole->threads[whole->thread_count++] = added->threads[i];
  program_derive(whole);
  if (whole->thread_count == whole->processes && whole->processes > 1) find_serial_ranks(whole);
  program_derive(whole);
  program_free(added);
}
