#include "tests/support/sampled.h"

static CodePlace place(const char *function, const char *at) {
  return (CodePlace){text_intern(function), text_intern(at), LANGUAGE_FORTRAN};
}

static void add_hotspot(ProgramView *program, CodePlace where, double share) {
  Hotspot *hotspot = &program->hotspots[program->hotspot_count++];
  *hotspot = unknown_hotspot;
  hotspot->place = where;
  hotspot->object = text_intern("solver");
  hotspot->share = share;
  hotspot->work = share * program->thread_count;
  hotspot->samples = (int64_t)(share * (double)program->samples);
}

static void add_array(const Machine *machine, ProgramView *program, const char *name, int line) {
  ProgramArray *array = &program->arrays[program->array_count++];
  *array = program_array_unknown(machine->node_count);
  snprintf(array->view.name, sizeof array->view.name, "%s", name);
  array->view.bytes = 2.0 * GIB;
  array->allocated = place("setup", text("solver.f90:%d", line).s);
  array->first_touched = place("setup", text("solver.f90:%d", line + 16).s);
  array->processes = 1;
  array->first_touch_threads = array->user_threads = program->thread_count;
  array->share = 0.8;
  array->samples = array->located_samples = array->touch_samples = 20000;
  array->local = 1;
  for (int node = 0; node < machine->node_count; node++) array->page_share[node] = 0;
  for (int cell = 0; cell < STRIP_CELLS; cell++) {
    int thread = cell * program->thread_count / STRIP_CELLS,
        node = machine_home(machine, program->threads[thread].cpu);
    array->toucher[cell] = array->view.thread[cell] = (int16_t)thread;
    array->view.node[cell] = (int16_t)node;
    array->page_share[node] += 1.0 / STRIP_CELLS;
  }
}

Snapshot *sampled_job(const Machine *machine, int threads) {
  TextStream masks;
  text_open(&masks);
  for (int i = 0; i < threads; i++) fprintf(masks.file, "%s%d", i ? " " : "", i);
  Snapshot *job = job_of(machine, text_close_interned(&masks));
  job->processes->libraries = "libgomp";
  ProgramView *program = job->program = program_create(machine);
  program->sampler = SAMPLER_PERF;
  program->decoded = true;
  program->samples = program->work_samples = 25000;
  program->wall_seconds = 60;
  program->cpu_seconds = 60.0 * threads;
  program->peak_bytes = 4.0 * GIB;
  program->page_faults = program->peak_bytes / 4096;
  program->idle_share = program->false_sharing.share = 0;
  program->thread_count = threads;
  for (int cpu = 0; cpu < threads; cpu++) idset_add(&program->mask, cpu);
  program_measure_mask(machine, program);
  program->threads = allocate(threads, sizeof(ThreadTime));
  for (int i = 0; i < threads; i++)
    program->threads[i] =
        (ThreadTime){100, 100 + i, i, 25000 / threads, .work = 0.97, .spin = 0.03};
  add_hotspot(program, place("relax", "solver.f90:88"), 0.7);
  add_hotspot(program, place("residual", "solver.f90:120"), 0.2);
  add_hotspot(program, place("write_plane", "output.f90:31"), 0.03);
  add_array(machine, program, "a", 41);
  add_array(machine, program, "b", 42);
  program_derive(program);
  return job;
}

void fill_serially(const Machine *machine, ProgramView *program) {
  ProgramArray *array = program->arrays;
  array->first_touch_threads = 1;
  array->local = array->page_share[0];
  for (int node = 0; node < machine->node_count; node++) array->page_share[node] = !node;
  for (int cell = 0; cell < STRIP_CELLS; cell++) array->toucher[cell] = array->view.node[cell] = 0;
}

void add_serial_part(ProgramView *program, double share) {
  for (int i = 0; i < program->thread_count; i++) {
    program->threads[i].work -= i ? share : 0;
    program->threads[i].spin += i ? share : 0;
  }
  program->threads->serial = program->hotspots[2].work = share;
  program->hotspots[2].serial = true;
  program->serial_place = program->hotspots[2].place;
  program->serial_middle = 0.5;
  program_derive(program);
}
