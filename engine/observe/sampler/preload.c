#include "engine/observe/sampler/preload.h"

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

static Text path_of(int file) { return text("/proc/%d/fd/%d", getpid(), file); }

Preload preload_create(void) {
  ssize_t bytes = preloaded_library_end - preloaded_library;
  int library = memfd_create("numawhy-sampler", MFD_CLOEXEC),
      mailbox = memfd_create("numawhy-mailbox", MFD_CLOEXEC);
  void *memory = write(library, preloaded_library, (size_t)bytes) == bytes &&
                         !ftruncate(mailbox, sizeof(Mailbox))
                     ? mmap(NULL, sizeof(Mailbox), PROT_READ | PROT_WRITE, MAP_SHARED, mailbox, 0)
                     : MAP_FAILED;
  if (memory == MAP_FAILED) return (Preload){0};
  return (Preload){path_of(library), path_of(mailbox), memory};
}

// Ours comes first, since it passes each call on to the next library that has that function.
void preload_set_environment(const Preload *preload) {
  const char *others = getenv("LD_PRELOAD");
  TextStream list;
  fprintf(text_open(&list), "%s%s%s", preload->library_path.s, others ? ":" : "",
          others ? others : "");
  setenv("LD_PRELOAD", text_close(&list), true);
  setenv(MAILBOX_VARIABLE, preload->mailbox_path.s, true);
  free(list.string);
}

bool preload_start(const Preload *preload, double hertz, Error *error) {
  if (!preload->mailbox) return fail(error, "no file could be made in memory to hold it");
  int library = open(preload->library_path.s, O_RDONLY | O_CLOEXEC);
  void *code = mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, library, 0);
  int failure = errno;
  close(library);
  if (code == MAP_FAILED) return fail(error, "it cannot be loaded: %s", strerror(failure));
  munmap(code, 1);
  preload->mailbox->period_ns = (long)(1e9 / hertz);
  return true;
}

typedef struct {
  double time;
  const Slot *slot;
  atomic_uchar *state;
} Letter;

static int compare_letters(const void *left, const void *right) {
  double a = ((const Letter *)left)->time, b = ((const Letter *)right)->time;
  return (a > b) - (a < b);
}

void preload_drain(const Preload *preload, EventSink *sink, void *context) {
  Letter *letters = reallocate(NULL, (int64_t)TRAY_COUNT * TRAY_SLOTS, sizeof *letters);
  double until = clock_now();
  int count = 0;
  for (Tray *tray = preload->mailbox->trays; tray < preload->mailbox->trays + TRAY_COUNT; tray++)
    for (int i = 0; i < TRAY_SLOTS; i++)
      if (tray->states[i] == SLOT_FULL && tray->slots[i].event.time <= until)
        letters[count++] = (Letter){tray->slots[i].event.time, &tray->slots[i], &tray->states[i]};
  qsort(letters, (size_t)count, sizeof *letters, compare_letters);
  for (const Letter *letter = letters; letter < letters + count; letter++) {
    // A program with a stray pointer may have written anything here.
    Event event = letter->slot->event;
    event.stack = letter->slot->stack;
    event.stack_bytes = CLAMP(event.stack_bytes, 0, STACK_BYTES);
    if (event.kind < EVENT_MAPPING) sink(context, &event);
    *letter->state = SLOT_FREE;
  }
  free(letters);
}
