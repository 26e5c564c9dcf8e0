// The parts of the sampler that need no process.
#include "tests/support/test.h"

#include "engine/observe/sampler/arrays.h"
#include "engine/observe/sampler/malloc_faults.h"
#include "engine/observe/sampler/names.h"
#include "engine/observe/sampler/pace.h"

TEST(symbols_get_the_names_of_their_source) {
  static const char *const names[][2] = {
      {"relax._omp_fn.3", "relax"},
      {"__fields_MOD_relax._omp_fn.0", "relax"},
      {"MAIN__", "MAIN"},
      {"_ZN4grid5FieldIdE5relaxEd._omp_fn.0", "grid::Field::relax"},
      {"_ZNK4GridILi3EE3sumIiEEdT_", "Grid::sum"},
      {"_ZN12_GLOBAL__N_14stepEv", "step"},
      {"_ZN6miniFE6matvecIdEclERKi", "miniFE::matvec::operator()"},
      {"_Znot", "_Znot"},
      {"__memset_avx2_unaligned_erms", "memset"}};
  for (int i = 0; i < COUNT_OF(names); i++)
    assert_string_equal(plain_name(names[i][0]), names[i][1]);
}

TEST(a_line_names_what_it_allocates) {
  static const char *const lines[][2] = {
      {"double *a = malloc(n * sizeof *a);", "a"},
      {"double *a = malloc(n), *b = malloc(n);", "a, b"},
      {"static double (*u)=(double*)malloc(sizeof(double)*(NR));", "u"},
      {"grid->rows[i] = calloc(n, 8);", "rows"},
      {"if (posix_memalign((void **)&x, 64, n)) abort();", "x"},
      {"std::vector<double> p(n), q(n);", "p, q"},
      {"m_x.resize(numNode);", "m_x"},
      {"ALLOCATE(tiles(t)%field%density0  (tiles(t)%xmin-2:n, m), stat=e)", "density0"},
      {"allocate(u(n), v(n))", "u, v"},
      {"for (int i = 0; i < n; i++) row[i] = malloc(n);", "row"},
      {"return malloc(n);", ""},
      {"use(malloc(n));", ""},
      {"a = malloc(n); b = malloc(n);", ""},
      {"", ""},
      {"allocate(((", ""}};
  for (int i = 0; i < COUNT_OF(lines); i++)
    assert_string_equal(names_allocated_by(lines[i][0]).s, lines[i][1]);
}

static Event fault_at(uint64_t address, uint64_t first, uint64_t second) {
  return (Event){EVENT_FAULT, .address = address, .faults = 1, .registers = {first, second}};
}

TEST(mallocs_faults_tell_its_blocks) {
  static const uint64_t start = 1ULL << 40, heap = 1ULL << 32, size = 64UL * MIB;
  Blocks blocks = {0};
  blocks_put(&blocks, (Block){start + size, start + 2 * size, BLOCK_ALLOCATED});
  // The kernel reports a new mapping as one with its neighbour.
  assert_int_equal(blocks_fill(&blocks, (Block){start, start + 2 * size}), size);
  Event fault = fault_at(start + 8, size + 4096, size | 2);
  assert_int_equal(block_by_fault(&blocks, &fault).end, start + size);

  blocks_fill(&blocks, (Block){heap, heap + MIB, BLOCK_HEAP});
  fault = fault_at(heap + 300008, heap + 100000, 200000);
  Block block = block_by_fault(&blocks, &fault);
  assert_true(block.begin == heap + 100000 && block.end == heap + 300000 && block.inferred);
  fault.registers[1] = 160;
  assert_int_equal(block_by_fault(&blocks, &fault).end, 0);
  blocks_free(&blocks);
}

TEST(a_block_that_is_partly_taken_was_freed) {
  static Site sites[2];
  Blocks blocks = {0};
  blocks_put(&blocks, (Block){MIB, 5UL * MIB, BLOCK_ALLOCATED, .site = sites});
  assert_true(block_touch(blocks.list, MIB, 1));
  assert_false(block_touch(blocks.list, MIB + 4096, 3)); // by NUMA balancing
  blocks_put(&blocks, (Block){2UL * MIB, 3UL * MIB, BLOCK_ALLOCATED, .site = sites + 1});
  assert_int_equal(blocks.count, 3);
  assert_true(blocks.list[0].freed && !blocks.list[1].freed && blocks.list[2].freed);
  // Rows from one line become one block, and there is a limit to all others.
  for (uint64_t row = 0; row < 100000; row++)
    blocks_put(&blocks,
               (Block){GIB + row * 8016, GIB + row * 8016 + 8000, BLOCK_ALLOCATED, .site = sites});
  assert_int_equal(blocks.count, 4);
  for (uint64_t row = 0; row < 100000; row++)
    blocks_put(&blocks, (Block){GIB + row * 8016, GIB + row * 8016 + 8000, BLOCK_ALLOCATED,
                                .site = sites + row % 2});
  assert_between(blocks.count, 1000, 4096);
  blocks_free(&blocks);
}

// Four threads each use a quarter of an array, and only the first one's quarter is local. That one
// is twice as fast, and so is seen at the start of the time between two surveys, but hardly at its
// end.
TEST(a_thread_that_finishes_early_keeps_its_share_of_the_local_accesses) {
  enum { SAMPLES = 1200, QUARTER = 16 * MIB };
  Machine *machine = model(SMALL_MACHINE);
  Arrays *arrays = allocate(1, sizeof *arrays);
  Space space = {.pid = 1};
  blocks_put(&space.blocks, (Block){GIB, GIB + 4UL * QUARTER, BLOCK_MAPPING});
  for (int i = 0; i < SAMPLES; i++)
    for (int thread = 0; thread < 4; thread++) {
      int pace = thread ? 1 : 2;
      if (i * pace >= SAMPLES && i % 25) continue;
      Sample sample = {&(Event){.cpu = thread}, &(Lane){.pid = 1, .index = thread}};
      sample.accesses.list[sample.accesses.count++].address =
          GIB + (uint64_t)thread * QUARTER + (uint64_t)(i * pace % SAMPLES) * (QUARTER / SAMPLES);
      arrays_use(arrays, &space, &sample);
    }
  for (const Visit *visit = space.visits; visit < space.visits + MOST_VISITS; visit++) {
    if (visit->part % 8 == 2 || visit->part == 5) continue; // their pages were not found
    visit->site->parts[visit->part].located++;
    visit->site->parts[visit->part].local += !visit->cpu;
  }
  ProgramView *program = allocate(1, sizeof *program);
  arrays_report(arrays, machine, (int16_t[]){0, 1, 2, 3}, program);
  assert_near(program->arrays->local, 0.25, 0.02);
  program_free(program);
  free(space.visits);
  blocks_free(&space.blocks);
  arrays_free(arrays);
  free(arrays);
  machine_free(machine);
}

TEST(each_fault_is_wanted_only_where_malloc_may_be_next) {
  Pacer pacer = pacer_create(0);
  Block block = {GIB, 2UL * GIB, BLOCK_ALLOCATED};
  pacer_add_memory(&pacer, GIB);
  int pages = GIB / getpagesize(), dense = 0;
  Pace pace = pacer.pace;
  for (int page = 0; page < pages; page++) {
    if (pace.detail == FAULTS_EACH) pacer_add_fault(&pacer, &block, &(Event){.faults = 1});
    if (page % SPARSE_FAULTS == 0)
      pacer_add_fault(&pacer, &block, &(Event){.faults = SPARSE_FAULTS});
    if (page % 1000 == 999) pace = pacer_decide(&pacer, 2e-6 * page);
    dense += pace.detail == FAULTS_EACH;
  }
  assert_int_equal(pace.detail, FAULTS_EACH);
  assert_between(dense, 1000, 12000);
  for (int again = 0; again < 30000; again++)
    pacer_add_fault(&pacer, &block, &(Event){.faults = 1});
  assert_int_equal(pacer_decide(&pacer, 1).detail, FAULTS_NONE);
  assert_int_equal(pacer_decide(&pacer, 60).detail, FAULTS_EACH);
}

TEST(kernel_time_goes_to_what_causes_it) {
  Lanes lanes = {.tick_seconds = 0.002};
  Lane *lane = lanes_get(&lanes, 7, 7, false);
  double in_loop = 0;
  for (int i = 0; i < 20; i++) lane_add_tick(lane, (Tick){DOING_WORK, .seconds = &in_loop});
  lane_add_tick(lane, (Tick){DOING_SPIN, .calls_kernel = true});
  lane_account(&lanes, lane, &(ThreadReading){.run_seconds = 0.1, .stat.kernel_seconds = 0.058});
  assert_near(lane->seconds[DOING_SPIN], 0.06, 0.03);
  assert_near(in_loop, 0.04, 0.05);
  // Its last samples count, though its counters have gone; and the next thread takes its lane.
  for (int i = 0; i < 10; i++) lane_add_tick(lane, (Tick){DOING_MPI});
  lanes_end_thread(&lanes, 7, 0);
  assert_near(lane->seconds[DOING_MPI], 0.02, 0.01);
  assert_ptr_equal(lanes_get(&lanes, 7, 8, false), lane);
  lanes_free(&lanes);
}

// A thread yields for 18 ms after each serial part, which Linux reports one reading later.
TEST(kernel_time_that_is_reported_late_is_not_charged_to_other_code) {
  Lanes lanes = {.tick_seconds = 0.002};
  Lane *lane = lanes_get(&lanes, 7, 7, false);
  double serial = 0;
  for (int turn = 1; turn <= 20; turn++) {
    for (int i = 0; i < 15; i++) lane_add_tick(lane, (Tick){DOING_WORK, .seconds = &serial});
    lane_add_tick(lane, (Tick){DOING_SPIN, .calls_kernel = true});
    lane_account(&lanes, lane,
                 &(ThreadReading){.run_seconds = 0.1 * turn - 0.05,
                                  .stat.kernel_seconds = 0.018 * (turn - 1)});
    for (int i = 0; i < 25; i++) lane_add_tick(lane, (Tick){DOING_WORK});
    lane_account(&lanes, lane,
                 &(ThreadReading){.run_seconds = 0.1 * turn, .stat.kernel_seconds = 0.018 * turn});
  }
  assert_near(serial, 20 * 0.03, 0.03);
  lanes_free(&lanes);
}

TEST_MAIN(RUN(symbols_get_the_names_of_their_source), RUN(a_line_names_what_it_allocates),
          RUN(mallocs_faults_tell_its_blocks), RUN(a_block_that_is_partly_taken_was_freed),
          RUN(a_thread_that_finishes_early_keeps_its_share_of_the_local_accesses),
          RUN(each_fault_is_wanted_only_where_malloc_may_be_next),
          RUN(kernel_time_goes_to_what_causes_it),
          RUN(kernel_time_that_is_reported_late_is_not_charged_to_other_code))
