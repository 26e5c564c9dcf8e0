// The rules on a sampled program, its merging, and its views.
#include "tests/support/sampled.h"
#include "tests/support/screen.h"

#include "engine/reasons/doctor.h"
#include "engine/reasons/explain.h"
#include "engine/snapshot/stored.h"

static Machine *machine;
static Snapshot *job;

static ProgramView *begin(int threads) {
  if (!machine) machine = model(LARGE_MACHINE);
  snapshot_free(job);
  job = sampled_job(machine, threads);
  return job->program;
}

// The ids of what is found.
static const char *judged(void) {
  Text ids = {""};
  findings_free(&job->findings);
  program_derive(job->program);
  diagnose_program(machine, job);
  for (int i = 0; i < job->findings.count; i++)
    text_join(&ids, " ", rule_names[job->findings.list[i].rule]);
  return text_intern(ids.s);
}

TEST(a_healthy_program_has_no_finding) {
  ProgramView *program = begin(128);
  assert_string_equal(judged(), "");
  assert_string_equal(program->verdict.s,
                      "No large loss was found: the 128 threads work for 97% of the run.");
  assert_int_equal(program->bound, BOUND_UNKNOWN);
}

TEST(a_serial_fill_gets_its_sentence) {
  ProgramView *program = begin(128);
  fill_serially(machine, program);
  assert_string_equal(judged(), "serial-first-touch");
  assert_true(job->findings.list->fault);
  assert_string_equal(job->findings.list->evidence.s,
                      "a (solver.f90:41, 2 GiB) was filled by one thread at solver.f90:57 and is "
                      "used by 128 threads: 88% of its accesses are remote.");
  assert_contains(program->cure.s, "!$omp parallel do schedule(static)");
  program->arrays->local = 0.95; // a memory policy has placed its pages
  assert_string_equal(judged(), "");
  job->threads->pages_moved = true;
  assert_string_equal(judged(), "serial-first-touch");
  assert_false(job->findings.list->fault);

  program = begin(16);
  fill_serially(machine, program);
  assert_string_equal(judged(), "serial-first-touch");
  assert_false(job->findings.list->fault); // they share one NUMA node
  assert_contains(program->verdict.s, "No large loss");
  program->arrays->processes = program->arrays->first_touch_threads = 16; // a part for each rank
  assert_string_equal(judged(), "");
}

TEST(the_verdict_is_the_largest_loss) {
  ProgramView *program = begin(64);
  add_serial_part(program, 0.2);
  assert_string_equal(judged(), "serial-section");
  assert_contains(program->verdict.s,
                  "alone for 20% of the run, mostly in write_plane (output.f90:31).");
  assert_near(program->gain, 1.25, 0.01);
  assert_contains(program->scaling.s, "any number of cores at most 5.0 times as fast");
  for (int i = 1; i < 64; i++) program->threads[i].work = 0.2;
  assert_string_equal(judged(), "serial-section imbalance");
  assert_contains(program->verdict.s, "uneven");
}

TEST(waiting_is_an_imbalance_only_while_others_work) {
  ProgramView *program = begin(8);
  for (int i = 0; i < 8; i++)
    program->threads[i] = (ThreadTime){100, 100 + i, i, .work = 0.5, .asleep = 0.5};
  assert_string_equal(judged(), "imbalance");
  assert_contains(job->findings.list->cause.s, "the slowest each time");
  program->idle_share = 0.5;
  assert_string_equal(judged(), "");
  assert_contains(program->verdict.s, "all the threads sleep");

  program->idle_share = 0;
  program->cpus = 4; // a pool that keeps its cores busy
  assert_string_equal(judged(), "");

  program = begin(8); // other work takes half of one thread's CPU, under a dynamic schedule
  for (int i = 0; i < 4; i++)
    program->threads[i] = (ThreadTime){100, 100 + i, i, .work = 0.5, .waiting = 0.5};
  assert_string_equal(judged(), "");
}

TEST(a_bound_needs_evidence) {
  ProgramView *program = begin(4);
  Hotspot *hot = program->hotspots;
  static const struct {
    double bytes, gbs, moving, scattered, arithmetic;
    BoundBy bound;
  } cases[] = {{4e9, 8, 1, 0, 0, BOUND_MEMORY},      {2e7, 8, 1, 0, 0, BOUND_UNKNOWN},
               {4e9, 8, 0, 0, 0, BOUND_UNKNOWN},     {4e9, NAN, 1, 0, 0, BOUND_UNKNOWN},
               {4e9, NAN, 1, 0.9, 0, BOUND_LATENCY}, {0, NAN, 0, 0, 1, BOUND_COMPUTE}};
  for (int i = 0; i < COUNT_OF(cases); i++) {
    hot->data_bytes = cases[i].bytes;
    hot->streamed_gbs = cases[i].gbs;
    hot->moving = cases[i].moving;
    hot->scattered = cases[i].scattered;
    hot->arithmetic = cases[i].arithmetic;
    judged();
    assert_int_equal(program->bound, cases[i].bound);
  }
}

TEST(ranks_with_threads_are_merged_side_by_side) {
  ProgramView *whole = NULL;
  for (int rank = 0; rank < 4; rank++) {
    ProgramView *program = begin(4);
    add_serial_part(program, 0.3);
    fill_serially(machine, program);
    for (int i = 0; i < 4; i++)
      program->threads[i].pid += 10 * rank, program->threads[i].tid += 10 * rank;
    program_merge(&whole, program);
  }
  assert_int_equal(whole->team, 16);
  assert_near(whole->serial_share, 0.3, 1e-9);
  assert_int_equal(whole->hotspot_count, 3);
  assert_near(whole->hotspots->share, 0.7, 1e-3);
  assert_near(whole->arrays->view.bytes, 8.0 * GIB, 1e-9);
  program_free(job->program);
  job->program = whole;
  judged();
  assert_contains(findings_get(&job->findings, RULE_SERIAL_FIRST_TOUCH)->evidence.s,
                  "one thread of each rank");
}

TEST(the_views_are_drawn_alike_from_a_recording) {
  static const char *const names[] = {"time", "functions", "arrays"};
  ProgramView *program = begin(64);
  fill_serially(machine, program);
  add_serial_part(program, 0.1);
  machine->modelled = false;
  snprintf(machine->name, sizeof machine->name, "cn0417");
  glyphs_choose(GLYPHS_ALL);
  explain(machine, job);
  json_t *line = snapshot_write(IN_RECORDING, machine, job);
  Snapshot *read = snapshot_read(IN_RECORDING, machine, line, &(Error){""});
  assert_non_null(read);
  static Journal journal;
  for (int i = 0; i < COUNT_OF(names); i++) {
    Scene scene = {
        machine,  job, &journal, job->asked, .watching = true, .view = (View)(VIEW_TIME + i),
        .cpu = -1};
    assert_screen(text("program-%s", names[i]).s, &scene);
    const char *live = text_intern(screen_text(&scene, 80, 24));
    scene.snapshot = read;
    assert_string_equal(screen_text(&scene, 80, 24), live);
    for (int size = 1; size < 60; size += 3) screen_text(&scene, 2 * size, size);
  }
  snapshot_free(read);
  json_decref(line);
}

TEST_MAIN(RUN(a_healthy_program_has_no_finding), RUN(a_serial_fill_gets_its_sentence),
          RUN(the_verdict_is_the_largest_loss), RUN(waiting_is_an_imbalance_only_while_others_work),
          RUN(a_bound_needs_evidence), RUN(ranks_with_threads_are_merged_side_by_side),
          RUN(the_views_are_drawn_alike_from_a_recording))
