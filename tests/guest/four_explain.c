// explain as an ordinary user, in a kernel with four NUMA nodes: it names the one misplaced array.
#include "tests/support/explained.h"

#define PINNED "OMP_NUM_THREADS=4 OMP_PLACES='{0},{2},{4},{6}' OMP_PROC_BIND=true"

static json_t *explain_as_user(int paranoid, const char *huge_pages, const char *command) {
  shell("echo %d >/proc/sys/kernel/perf_event_paranoid; echo 0 >/proc/sys/kernel/numa_balancing; "
        "echo %s >/sys/kernel/mm/transparent_hugepage/enabled; chmod 1777 /tmp",
        paranoid, huge_pages);
  return shell_json(0,
                    "su user -c \"PATH=$PATH " PINNED " PAUSE_BEFORE_MALLOC=1"
                    " numawhy explain --format json --force --out /tmp/report.json -- %s\" "
                    ">/dev/null; cat /tmp/report.json",
                    command);
}

static void assert_misplaced(json_t *document, const char *sampler) {
  json_t *program = field(document, "program"), *array, *misplaced = NULL;
  assert_string_equal(text_at(program, "sampler"), sampler);
  size_t index;
  json_array_foreach (field(program, "arrays"), index, array) {
    if (!strcmp(text_at(array, "allocated_at"), marked_line("/data", "memory.c", "b").s))
      misplaced = array;
    else
      assert_between(number_at(array, "local"), 0.85, 1);
  }
  assert_int_equal(json_array_size(field(program, "arrays")), 3);
  assert_non_null(misplaced);
  assert_string_equal(text_at(misplaced, "first_touch_at"),
                      marked_line("/data", "memory.c", "fill").s);
  assert_between(number_at(misplaced, "local"), 0.15, 0.35);
  assert_between(number_at(misplaced, "page_share.0"), 0.97, 1);
  assert_int_equal(number_at(misplaced, "first_touch_threads"), 1);
  assert_int_equal(number_at(misplaced, "user_threads"), 4);
  json_t *finding = finding_in(document, "serial-first-touch");
  assert_non_null(finding);
  assert_string_equal(text_at(finding, "level"), "fault");
  assert_contains(text_at(finding, "evidence"), "of its accesses are remote.");
  assert_lacks(text_at(finding, "evidence"), "more array");
}

TEST(perf_names_it_with_huge_pages_and_without) {
  assert_misplaced(explain_as_user(2, "always", "memory serial 8 96"), "perf");
  assert_misplaced(explain_as_user(2, "never", "memory serial 8 96"), "perf");
}

TEST(the_preloaded_library_names_it_where_perf_is_forbidden) {
  assert_misplaced(explain_as_user(3, "never", "memory serial 8 96"), "preload");
}

TEST(the_remedies_cure_it) {
  assert_null(
      finding_in(explain_as_user(2, "never", "memory parallel 4 96"), "serial-first-touch"));
  assert_null(finding_in(explain_as_user(2, "never", "numactl --interleave=all memory serial 4 96"),
                         "serial-first-touch"));
}

TEST_MAIN(RUN(perf_names_it_with_huge_pages_and_without),
          RUN(the_preloaded_library_names_it_where_perf_is_forbidden), RUN(the_remedies_cure_it))
