#include "engine/observe/sampler/preloaded/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <sched.h>

#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

enum { SMALLEST_PAGE = 4096 };
typedef uint64_t Word __attribute__((aligned(1), may_alias));

Mailbox *mailbox;
Originals originals;

bool find_originals(void) {
  static bool finding;
  if (finding) return false;
  finding = true;
#define FIND(name) originals.name = (__typeof__(name) *)dlsym(RTLD_NEXT, #name);
  WRAPPED(FIND)
  return originals.found = true;
}

// The next page may be past the stack's end, so it is the kernel that tries to read it.
static int copy_stack(uint8_t *copy, char *top, int pid) {
  size_t in_page = SMALLEST_PAGE - (uintptr_t)top % SMALLEST_PAGE;
  // Not by memcpy: AddressSanitizer's would object to the frames that it guards.
  for (size_t at = 0; at + sizeof(Word) <= in_page && at < STACK_BYTES; at += sizeof(Word))
    *(Word *)(copy + at) = *(volatile Word *)(top + at);
  if (in_page >= STACK_BYTES) return STACK_BYTES;
  struct iovec to = {copy + in_page, STACK_BYTES - in_page}, from = {top + in_page, to.iov_len};
  return syscall(SYS_process_vm_readv, pid, &to, 1, &from, 1, 0) > 0 ? STACK_BYTES : (int)in_page;
}

void post(QueueId id, const Event *event) {
  Queue *queue = &mailbox->queues[id];
  unsigned index = atomic_fetch_add_explicit(&queue->next, 1, memory_order_relaxed) % QUEUE_SLOTS;
  if (!atomic_compare_exchange_strong(&queue->states[index], &(unsigned char){SLOT_FREE},
                                      SLOT_TAKEN))
    return;
  int saved_errno = errno;
  Slot *slot = &queue->slots[index];
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  slot->event = *event;
  slot->event.time = (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
  slot->event.pid = getpid();
  slot->event.tid = (int)syscall(SYS_gettid);
  slot->event.cpu = sched_getcpu();
  char *top = (char *)event->registers[REGISTER_SP]; // NOLINT(performance-no-int-to-ptr)
  if (top) slot->event.stack_bytes = copy_stack(slot->stack, top, slot->event.pid);
  atomic_store(&queue->states[index], SLOT_FULL);
  errno = saved_errno;
}
