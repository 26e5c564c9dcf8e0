// Random keys, resizes and signals against the real program, beside a process that competes.
#include "tests/support/console.h"
#include "tests/support/damage.h"

#include "engine/base/file.h"
#include "engine/observe/proc.h"
#include "kernels/random.h"

#include <signal.h>

static void play(Console *console, uint64_t seed) {
  // Neither q, nor the j that leads to the processes of whoever runs the tests.
  static const char keys[] = "wwWttTppPsSffFgnNNdiIykmM+--aaub cxe12345678v\t\r\ro?/C\177,0\f\xc3";
  static const char *const sequences[] = {"\033OA",  "\033OB",        "\033OC",   "\033OD",
                                          "\033[5~", "\033[6~",       "\033",     "\033[",
                                          "\033OP",  "\033[<65;9;9M", "e\033OF\r"};
  int64_t kind = random_below(seed, 0, 100);
  if (kind < 70) {
    console_type(console, (char[]){keys[random_below(seed, 1, sizeof keys - 1)], '\0'});
  } else if (kind < 88) {
    console_type(console, sequences[random_below(seed, 1, COUNT_OF(sequences))]);
  } else if (kind < 97) {
    console_resize(console, 1 + (int)random_below(seed, 1, kind % 2 ? 400 : 90),
                   1 + (int)random_below(seed, 2, kind % 3 ? 120 : 20));
  } else {
    kill(console->pid, kind % 2 ? SIGSTOP : SIGTSTP);
    console_read_for(console, 0.02);
    kill(console->pid, SIGCONT);
  }
  console_read_for(console, 0.001 + 0.3 * pow(random_signed(seed, 3), 12));
}

typedef struct {
  double bytes;
  int threads, descriptors;
} Holdings;

// Watching ends the experiment, so nothing of that may be left. It also shows that keys still act.
static Holdings holdings_while_watching(Console *console, const char *rival_name) {
  console_resize(console, 100, 30);
  for (int i = 0; i < 3; i++) {
    console_type(console, "\033");
    console_read_for(console, 0.3);
  }
  console_type(console, "j");
  console_expect(console, "CPUs▼");
  console_type(console, text("\\%s\r", rival_name).s);
  console_expect(console, " 1 of ");
  console_type(console, "\033OB\r");
  console_expect(console, "busy,");
  Holdings held;
  char status[4096];
  file_peek(text("/proc/%d", console->pid).s, "status", status, sizeof status);
  held.bytes = KIB * keyed_number(status, "RssAnon");
  free(proc_list(text("/proc/%d/task", console->pid).s, &held.threads));
  free(proc_list(text("/proc/%d/fd", console->pid).s, &held.descriptors));
  console_type(console, "j\\\033"); // which clears the filter
  console_expect(console, "CPUs▼");
  console_expect_gone(console, "ilter:");
  console_type(console, " ");
  return held;
}

TEST(nothing_upsets_the_explorer) {
  enum { ROUNDS = 4 };
  const char *errors = scratch_path("monkey/errors");
  Text name = text("name=rival%d", getpid());
  int rival = spawn("victim %s burst", name.s);
  setenv("ASAN_OPTIONS", "quarantine_size_mb=16", 1);
  Console *console =
      console_open(80, 24, "cd %s; exec numawhy gemv --size 1000 --record r --force 2>errors",
                   scratch_path("monkey"));
  console_expect(console, "numawhy");
  Holdings held[ROUNDS];
  int64_t turn = 0;
  for (int round = 0; round < ROUNDS; round++) {
    for (double end = clock_now() + (soaking() ? 150 : 2); clock_now() < end;)
      play(console, random_bits(test_seed(), turn++));
    held[round] = holdings_while_watching(console, name.s);
    print_message("%lld turns: %s, %d threads, %d descriptors\n", (long long)turn,
                  bytes_text(held[round].bytes).s, held[round].threads, held[round].descriptors);
  }
  console_type(console, "q");
  int status = console_close(console);
  end_process(rival);
  assert_string_equal(shell("cat %s", errors).out, "");
  assert_int_equal(status, 0);
  // Looking at processes opens a file for a moment, and allocators keep some of what was freed.
  assert_between(held[ROUNDS - 1].descriptors, 1, held[1].descriptors + 2);
  assert_between(held[ROUNDS - 1].threads, 1, held[1].threads + 1);
  if (soaking()) assert_between(held[ROUNDS - 1].bytes, 1, 1.5 * held[1].bytes + 32 * MIB);
}

TEST_MAIN(RUN(nothing_upsets_the_explorer))
