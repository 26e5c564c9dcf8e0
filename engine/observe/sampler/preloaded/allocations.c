// Tells where the program allocates. The work is still done by its own allocator.
#include "engine/observe/sampler/preloaded/library.h"

#include <sys/syscall.h>
#include <unistd.h>

enum { SMALL_BLOCK = 16 * 1024, LARGE_BLOCK = 1024 * 1024, RECENT_BLOCKS = 8 };
enum { TELLING_BYTES = 128 }; // a smaller overlap would pass for a header's

static THREAD_LOCAL uintptr_t high_water;

// The blocks of this thread's that were last told of.
static THREAD_LOCAL struct { uintptr_t begin, bytes; } recent[RECENT_BLOCKS];
static THREAD_LOCAL unsigned told;

// A smaller block is told of only when it shows that one of those was freed; or when the heap has
// grown, and then it stands for all that growth.
static inline bool is_news(uintptr_t *begin, uintptr_t *end) {
  if (*end - *begin >= SMALL_BLOCK) {
    recent[told % RECENT_BLOCKS].begin = *begin;
    recent[told++ % RECENT_BLOCKS].bytes = *end - *begin;
    return true;
  }
  for (int i = 0; i < RECENT_BLOCKS; i++) {
    if (*begin - recent[i].begin >= recent[i].bytes) continue;
    recent[i].bytes = 0;
    *end += TELLING_BYTES;
    return true;
  }
  if (*end < high_water + SMALL_BLOCK) return false;
  if (*end - high_water < 4UL * SMALL_BLOCK) *begin = high_water;
  high_water = *end;
  return true;
}

// It is inlined, so that the frame that it reads is the one that the program has called.
__attribute__((always_inline)) static inline void *tell(void *block, size_t bytes) {
  uintptr_t begin = (uintptr_t)block, end = begin + bytes;
  if (!mailbox || !block || !is_news(&begin, &end)) return block;
  Event event = {.kind = EVENT_ALLOCATION, .address = begin, .bytes = end - begin};
  event.registers[REGISTER_PC] = (uintptr_t)__builtin_return_address(0) - 1;
  event.registers[REGISTER_SP] = (uintptr_t)__builtin_dwarf_cfa();
  event.registers[REGISTER_FP] = *(uintptr_t *)__builtin_frame_address(0);
  post(bytes >= LARGE_BLOCK ? QUEUE_LARGE_BLOCKS : QUEUE_SMALL_BLOCKS, &event);
  return block;
}

EXPORTED void *malloc(size_t size) {
  return HAS_ORIGINALS ? tell(originals.malloc(size), size) : NULL;
}

EXPORTED void *calloc(size_t nmemb, size_t size) {
  return HAS_ORIGINALS ? tell(originals.calloc(nmemb, size), nmemb * size) : NULL;
}

EXPORTED void *realloc(void *ptr, size_t size) { return tell(NEXT(realloc)(ptr, size), size); }

EXPORTED void *aligned_alloc(size_t alignment, size_t size) {
  return tell(NEXT(aligned_alloc)(alignment, size), size);
}

EXPORTED void *memalign(size_t alignment, size_t size) {
  return tell(NEXT(memalign)(alignment, size), size);
}

EXPORTED int posix_memalign(void **memptr, size_t alignment, size_t size) {
  int failure = NEXT(posix_memalign)(memptr, alignment, size);
  if (!failure) tell(*memptr, size);
  return failure;
}

// An allocator may call it while dlsym is at work.
EXPORTED void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset) {
  void *block = HAS_ORIGINALS ? originals.mmap(addr, len, prot, flags, fd, offset)
                              // NOLINTNEXTLINE(performance-no-int-to-ptr)
                              : (void *)syscall(SYS_mmap, addr, len, prot, flags, fd, offset);
  bool is_array = block != MAP_FAILED && len >= LARGE_BLOCK && prot & PROT_WRITE &&
                  flags & MAP_ANONYMOUS && !(flags & MAP_STACK);
  return is_array ? tell(block, len) : block;
}
