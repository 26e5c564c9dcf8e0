// The list of processes, on a node that is made up.
#include "tests/support/pretend.h"

#include "engine/observe/node_use.h"
#include "engine/reasons/explain.h"
#include "engine/snapshot/stored.h"
#include "kernels/random.h"
#include "tui/panels/keymap.h"
#include "tui/panels/monitor/columns.h"

enum { SLEEPERS = 40, SOLVER = 4100, TRAINER = 5200 };

static const ProcessRow workers[] = {
    {SOLVER, 1, "solver", "/home/student/solver --mesh wing.stl", "student", "4711", true, 33, 32,
     32, 90.0 * GIB, "0-63", "0-31", "0-1", NULL, 0.5, true,
     "remote-memory: 100% of its memory is on NUMA node 0.", true},
    {TRAINER, 1, "python3", "python3 train.py --epochs 90", "guest", "4712_3", false, 9, 8, 7.9,
     11.0 * GIB, "64-71", "64-71", "4", NULL, NAN},
    {5300, 1, "python3", "python3 plot.py\033[2J", "guest", NULL, false, 1, 1, 0.6, 80.0 * MIB,
     "0-127", "100", "6", NULL, NAN}};

static Machine *machine;
static Explorer *explorer;

static void occupy(Snapshot *snapshot, int row) {
  IdSet cpus;
  idset_parse(snapshot->overview->rows[row].cpus, &cpus);
  IDSET_EACH (cpu, &cpus) {
    snapshot->cpus[cpu] = (CpuView){1, 1};
    snapshot->overview->top_rows[cpu] = row;
  }
}

static void look(void) {
  Snapshot *snapshot = snapshot_create(machine, 0, 0);
  Overview *overview = snapshot->overview = overview_create(machine, SLEEPERS + COUNT_OF(workers));
  snapshot->trial = explorer->scene.trial;
  snapshot->time = explorer->snapshot->time + 1;
  for (int i = 0; i < machine->cpu_count; i++) snapshot->cpus[i] = (CpuView){0};
  for (int i = 0; i < SLEEPERS; i++)
    overview->rows[i] = (ProcessRow){100 + i,
                                     1,
                                     "sshd",
                                     "sshd: idle",
                                     "root",
                                     .threads = 1,
                                     .resident_bytes = 4 * MIB,
                                     .mask = "0-127",
                                     .local = NAN};
  for (int i = 0; i < COUNT_OF(workers); i++) {
    overview->rows[SLEEPERS + i] = workers[i];
    occupy(snapshot, SLEEPERS + i);
  }
  overview->rows[SLEEPERS].page_share = allocate(machine->node_count, sizeof(double));
  overview->rows[SLEEPERS].page_share[0] = 1;
  for (int node = 0; node < machine->node_count; node++) {
    double used = node ? node : 24, cached = node % 3 * 3;
    overview->nodes[node] =
        (NodeUse){used * GIB, cached * GIB, (32 - used - cached) * GIB, node < 2 ? 3.1e9 : 1.5e9};
  }
  explain(machine, snapshot);
  explorer_receive(explorer, snapshot);
}

static int begin(void **state) {
  (void)state;
  Settings settings = settings_default();
  machine = pretend_machine(LARGE_MACHINE);
  explorer = explorer_create(machine, &settings, false);
  for (int i = 0; i < 12; i++) look();
  return 0;
}

static int end(void **state) {
  (void)state;
  explorer_free(explorer);
  machine_free(machine);
  return 0;
}

// The first three, and how many there are.
static const char *listed(void) {
  Listing listing = list_processes(&explorer->scene);
  Text pids = {""};
  for (int i = 0; i < MIN(listing.count, 3); i++) text_add(&pids, "%d ", listing.rows[i]->pid);
  free(listing.rows);
  return text_intern(text("%sof %d", pids.s, listing.count).s);
}

TEST(the_first_screen_shows_the_node_and_the_ways_on) {
  assert_screen("monitor", &explorer->scene);
  const char *screen = screen_text(&explorer->scene, 140, 42);
  assert_contains(screen, "41 of your 128 CPUs. It comes from solver (student), python3 (guest).");
  assert_contains(screen, "plot.py?[2J");
  explorer_press(explorer, INPUT_DOWN);
  assert_screen("monitor-selected", &explorer->scene);
  assert_contains(screen_text(&explorer->scene, 80, 24), "SEEN remote-memory");
  explorer_press(explorer, INPUT_DOWN); // another user's pages cannot be seen
  assert_contains(screen_text(&explorer->scene, 220, 60), "··    ?");
}

TEST(the_list_sorts) {
  assert_string_equal(listed(), "4100 5200 5300 of 43");
  press(explorer, "R");
  assert_string_equal(listed(), "139 138 137 of 43");
  explorer_click(explorer, (Button){CHOOSE_COLUMN, COLUMN_JOB});
  assert_string_equal(listed(), "4100 5200 5300 of 43");
  press(explorer, "R"); // those without a job stay last
  assert_string_equal(listed(), "5200 4100 5300 of 43");
  press(explorer, "<");
  assert_string_equal(listed(), "5200 5300 139 of 43");
}

TEST(the_list_filters_and_searches) {
  press(explorer, "\\PYTHON\n");
  assert_string_equal(listed(), "5200 5300 of 2");
  press(explorer, "\\\033");
  press(explorer, "\\4712_\n");
  assert_string_equal(listed(), "5200 of 1");
  press(explorer, "\033U");
  assert_string_equal(listed(), "4100 of 1");
  press(explorer, "U/guest");
  assert_int_equal(explorer->scene.processes.pid, TRAINER);
  explorer_press(explorer, INPUT_F3);
  assert_int_equal(explorer->scene.processes.pid, 5300);
  explorer_press(explorer, INPUT_F3);
  assert_int_equal(explorer->scene.processes.pid, TRAINER);
  press(explorer, "x");
  assert_contains(screen_text(&explorer->scene, 80, 24), "No process in the list matches 'guestx'");
}

TEST(other_peoples_processes_are_not_recorded) {
  json_t *line = snapshot_write(IN_RECORDING, machine, explorer->snapshot);
  char *written = json_dumps(line, 0);
  assert_lacks(written, "guest");
  assert_lacks(written, "solver");
  free(written);
  json_decref(line);
}

TEST(memory_and_clocks_are_read_as_far_as_they_are_given) {
  scratch_file("sys/node/node1/meminfo",
               "Node 1 MemTotal: 1000 kB\nNode 1 MemFree: 300 kB\nNode 1 FilePages: 250 kB\n"
               "Node 1 ShmemHugePages: 7 kB\nNode 1 Shmem: 100 kB\nNode 1 SReclaimable: 50 kB\n");
  scratch_file("sys/cpu/cpu16/cpufreq/scaling_cur_freq", "1500000\n");
  scratch_file("sys/cpu/cpu20/cpufreq/scaling_cur_freq", "3250000\n");
  CpuView loads[128] = {[20] = {1}};
  NodeUse uses[8];
  node_use_read(machine, scratch_path("sys"), loads, uses);
  assert_true(uses[1].used_bytes == 500 * KIB && uses[1].cached_bytes == 200 * KIB &&
              uses[1].free_bytes == 300 * KIB && uses[1].hertz == 3.25e9);
  assert_true(isnan(uses[0].used_bytes) && isnan(uses[0].hertz));
}

TEST(any_keys_at_any_size_leave_it_whole) {
  static const char keys[] = "/\\<>RUpy4\177\033\033o?\t"; // none that watches or runs
  for (int64_t turn = 0; turn < 600; turn++) {
    int pick = (int)random_below(1, turn, sizeof keys + 7),
        rows = 1 + (int)random_below(2, turn, 70), lines = 0;
    explorer_press(explorer,
                   pick < (int)strlen(keys) ? keys[pick] : INPUT_UP + pick - (int)strlen(keys));
    for (const char *at = screen_text(&explorer->scene, 1 + (int)random_below(3, turn, 230), rows);
         *at; at++)
      lines += *at == '\n';
    assert_int_equal(lines, rows);
  }
}

#define RUN_ON_NODE(name) cmocka_unit_test_setup_teardown(name, begin, end)
TEST_MAIN(RUN_ON_NODE(the_first_screen_shows_the_node_and_the_ways_on), RUN_ON_NODE(the_list_sorts),
          RUN_ON_NODE(the_list_filters_and_searches),
          RUN_ON_NODE(other_peoples_processes_are_not_recorded),
          RUN_ON_NODE(memory_and_clocks_are_read_as_far_as_they_are_given),
          RUN_ON_NODE(any_keys_at_any_size_leave_it_whole))
