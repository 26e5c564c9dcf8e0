// What every test uses: cmocka, machines, settings and scratch files.
#pragma once

#include "engine/plan/workload.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#undef fail // ours; cmocka has one too
#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)
#define RUN(name) cmocka_unit_test(name)
#define TEST_MAIN(...)                                                                             \
  int main(int argc, char **argv) {                                                                \
    const struct CMUnitTest tests[] = {__VA_ARGS__};                                               \
    if (argc > 1) cmocka_set_test_filter(argv[1]);                                                 \
    return tests_end(cmocka_run_group_tests(tests, NULL, NULL));                                   \
  }

// The analyser cannot see that cmocka's failures do not return.
#define check(condition, ...)                                                                      \
  ((condition)                                                                                     \
       ? (void)0                                                                                   \
       : (print_error(__VA_ARGS__), print_error("\n"), _fail(__FILE__, __LINE__), abort()))
#define assert_contains(haystack, needle)                                                          \
  check(strstr(haystack, needle), "no '%s' in:\n%s", needle, haystack)
#define assert_lacks(haystack, needle)                                                             \
  check(!strstr(haystack, needle), "'%s' is in:\n%s", needle, haystack)
#define assert_between(value, low, high)                                                           \
  do {                                                                                             \
    double evaluated = (double)(value);                                                            \
    check(evaluated >= (double)(low) && evaluated <= (double)(high), "%s is %g", #value,           \
          evaluated);                                                                              \
  } while (false)
#define assert_near(value, expected, relative)                                                     \
  check(fabs((value) - (expected)) <= (relative)*fabs((double)(expected)),                         \
        "%s is %.15g, not %.15g", #value, (double)(value), (double)(expected))

// Two sockets of two cores: (0,4) (1,5) and (2,6) (3,7).
#define SMALL_MACHINE                                                                              \
  "pack:2 [numa(memory=8GB)] l3:1(size=8MB) core:2 pu:2(indexes=0,4,1,5,2,6,3,7)"
#define LARGE_MACHINE                                                                              \
  "pack:2 group:4 [numa(memory=32GB)] l3:2(size=32MB) l2:8(size=512kB) l1d:1(size=32kB) core:1 "   \
  "pu:1"

// Whether the slow cases are wanted too, as by `scripts/test all`; and whether scripts/soak wants
// the long forms.
bool thorough(void);
bool soaking(void);
// Skips this case in the quick tests only. Unlike a thorough one, it runs under the sanitizers.
void too_long_for_quick_tests(void);
// Not a measure of speed: only the point at which a test gives up.
double patience_seconds(void);

Machine *model(const char *source);
// This machine, found once.
const Machine *this_machine(void);
// From "gemm threads=2 pin=cores".
PRINTF_LIKE(1) Settings settings_of(const char *format, ...);
// Lasts until the next call.
const Plan *plan_of(const Machine *machine, const char *words);
// The message of a plan that must be refused.
const char *refusal_of(const Machine *machine, const char *words);

// Removes the scratch directory, or after a failure says where it is. Returns the exit status.
int tests_end(int failures);
// A path in the scratch directory. Its parents exist.
const char *scratch_path(const char *name);
const char *scratch_file(const char *name, const char *content);
// A path under $NUMAWHY_CORPUS; the test is skipped without that.
const char *corpus_path(const char *name);
