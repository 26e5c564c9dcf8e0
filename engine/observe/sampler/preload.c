#include "engine/observe/sampler/preload.h"

#include "engine/launch/environment.h"
#include "engine/launch/launchers.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

__asm__(".pushsection .rodata\n"
        "preloaded_library: .incbin \"" PRELOADED_LIBRARY "\"\n"
        "preloaded_library_end:\n"
        ".popsection");
__attribute__((visibility("hidden"))) extern const char preloaded_library[],
    preloaded_library_end[];

// Under a number that other processes are unlikely to use: our pid may be another's one day.
static int create_file(const char *name) {
  enum { LOWEST = 500, CHOICES = 500 };
  int file = memfd_create(name, MFD_CLOEXEC),
      moved = fcntl(file, F_DUPFD_CLOEXEC, LOWEST + (int)((int64_t)(1e6 * clock_now()) % CHOICES));
  if (moved >= 0) close(file);
  return moved >= 0 ? moved : file;
}

static Text path_of(int file) { return text("/proc/%d/fd/%d", getpid(), file); }

Preload preload_create(void) {
  ssize_t bytes = preloaded_library_end - preloaded_library;
  int library = create_file("numawhy-sampler"), mailbox = create_file("numawhy-mailbox");
  void *memory = write(library, preloaded_library, (size_t)bytes) == bytes &&
                         !ftruncate(mailbox, sizeof(Mailbox))
                     ? mmap(NULL, sizeof(Mailbox), PROT_READ | PROT_WRITE, MAP_SHARED, mailbox, 0)
                     : MAP_FAILED;
  if (memory != MAP_FAILED)
    return (Preload){path_of(library), path_of(mailbox), library, mailbox, memory};
  close(library);
  close(mailbox);
  return (Preload){0};
}

void preload_free(Preload *preload) {
  if (!preload->mailbox) return;
  munmap(preload->mailbox, sizeof(Mailbox));
  close(preload->library_file);
  close(preload->mailbox_file);
  *preload = (Preload){0};
}

// Ours comes first, since it passes each call on to the next library that has that function.
void preload_equip(const void *context) {
  const Preload *preload = context;
  const char *others = getenv("LD_PRELOAD");
  TextStream list;
  fprintf(text_open(&list), "%s%s%s", preload->library_path.s, others ? ":" : "",
          others ? others : "");
  setenv("LD_PRELOAD", text_close(&list), true);
  setenv(MAILBOX_VARIABLE, preload->mailbox_path.s, true);
  free(list.string);
}

static bool make_ready(const Preload *preload, Error *error) {
  if (!preload->mailbox) return fail(error, "no file could be made in memory to hold it");
  int library = open(preload->library_path.s, O_RDONLY | O_CLOEXEC);
  void *code = mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, library, 0);
  int failure = errno;
  close(library);
  if (code == MAP_FAILED) return fail(error, "it cannot be loaded: %s", strerror(failure));
  munmap(code, 1);
  snprintf(preload->mailbox->distant_commands, sizeof preload->mailbox->distant_commands, "%s",
           distant_commands(environment_own()).s);
  return true;
}

bool preload_start(const Preload *preload, double hertz, Error *error) {
  if (!make_ready(preload, error)) return false;
  preload->mailbox->period_ns = (long)(1e9 / hertz);
  return true;
}

bool preload_count_regions(const Preload *preload) {
  return make_ready(preload, &(Error){""}) && (preload->mailbox->counts_regions = true);
}

int64_t preload_regions(const Preload *preload) {
  return preload->mailbox ? preload->mailbox->regions : 0;
}

typedef struct {
  double time;
  const Slot *slot;
  atomic_uchar *state;
} Pending;

static int compare_times(const void *left, const void *right) {
  double a = ((const Pending *)left)->time, b = ((const Pending *)right)->time;
  return (a > b) - (a < b);
}

void preload_drain(const Preload *preload, EventSink *sink, void *context) {
  Pending *pending = reallocate(NULL, (int64_t)QUEUE_COUNT * QUEUE_SLOTS, sizeof *pending);
  double until = clock_now();
  int count = 0;
  for (Queue *queue = preload->mailbox->queues; queue < preload->mailbox->queues + QUEUE_COUNT;
       queue++)
    for (int i = 0; i < QUEUE_SLOTS; i++)
      if (queue->states[i] == SLOT_FULL && queue->slots[i].event.time <= until)
        pending[count++] =
            (Pending){queue->slots[i].event.time, &queue->slots[i], &queue->states[i]};
  qsort(pending, (size_t)count, sizeof *pending, compare_times);
  for (const Pending *next = pending; next < pending + count; next++) {
    // A program with a stray pointer may have written anything here.
    Event event = next->slot->event;
    event.stack = next->slot->stack;
    event.stack_bytes = CLAMP(event.stack_bytes, 0, STACK_BYTES);
    event.path = "";
    sink(context, &event);
    *next->state = SLOT_FREE;
  }
  free(pending);
}
