// Feeds the sampler's analysis the events of a long run, as fast as it takes them. They are all
// over the code of this process and its libraries, and over memory that is allocated again and
// again. Prints the peak of its memory in bytes, and its CPU time.
//
//   bench_sampling THREADS SECONDS
#include "engine/observe/sampler/analysis.h"
#include "kernels/random.h"

#include <link.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum { SAMPLES_A_SECOND = 16000, ALLOCATIONS_IN = 100, MOST_CODES = 64 };

static Range codes[MOST_CODES];
static int code_count;

static int add_code(struct dl_phdr_info *file, size_t size, void *unused) {
  (void)size, (void)unused;
  for (const Elf64_Phdr *part = file->dlpi_phdr; part < file->dlpi_phdr + file->dlpi_phnum; part++)
    if (part->p_type == PT_LOAD && part->p_flags & PF_X && code_count < MOST_CODES)
      codes[code_count++] = (Range){(int64_t)(file->dlpi_addr + part->p_vaddr),
                                    (int64_t)(file->dlpi_addr + part->p_vaddr + part->p_memsz)};
  return 0;
}

// As in a program, a few places are hot and a great many are not.
static uint64_t some_code(int64_t draw) {
  uint64_t place = (uint64_t)random_below(1, draw, random_below(2, draw, 100) ? 300 : 1000000);
  Range code = codes[random_below(place, 0, code_count)];
  return (uint64_t)(code.begin + random_below(place, 1, range_length(code)));
}

int main(int argc, char **argv) {
  Error error;
  Machine *machine = argc == 3 ? machine_discover(&error) : NULL;
  if (!machine) return EXIT_FAILURE;
  int64_t threads = strtol(argv[1], NULL, 10), count = SAMPLES_A_SECOND * strtol(argv[2], NULL, 10);
  dl_iterate_phdr(add_code, NULL);
  Analysis *analysis =
      analysis_create(machine, SAMPLER_PERF, (double)SAMPLES_A_SECOND / (double)threads);
  static uint64_t stack[STACK_BYTES / sizeof(uint64_t)];
  double began = clock_now();
  for (int64_t i = 0; i < count; i++) {
    Event event = {i % ALLOCATIONS_IN ? EVENT_TICK : EVENT_ALLOCATION,
                   getpid(),
                   getpid() + (int)(i % threads),
                   .time = began + (double)i / SAMPLES_A_SECOND,
                   .stack = (uint8_t *)stack,
                   .stack_bytes = STACK_BYTES};
    event.address = (1ULL << 44) + (uint64_t)random_below(3, i, 256L * GIB);
    event.bytes = (uint64_t)random_below(4, i, 256L * MIB);
    for (int r = 0; r < REGISTER_PC; r++) event.registers[r] = r % 2 ? 8 : event.address;
    event.registers[REGISTER_PC] = some_code(i);
    stack[i % COUNT_OF(stack)] = some_code(count + i % 1000);
    analysis_take(analysis, &event);
    if (i % SAMPLES_A_SECOND == 0) analysis_poll(analysis);
  }
  program_free(analysis_report(analysis, NULL));
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  printf("%ld %f\n", usage.ru_maxrss * KIB, clock_of_thread());
  analysis_free(analysis);
  machine_free(machine);
}
