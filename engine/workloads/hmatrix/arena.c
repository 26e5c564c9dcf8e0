#include "engine/workloads/hmatrix/arena.h"

#include <stdlib.h>

static int64_t page_count(const Arena *arena) {
  return divide_up(arena->region->bytes, ARENA_PAGE);
}

Arena *arena_add(Arena *_Atomic *list, Region *region) {
  Arena *arena = allocate(1, sizeof *arena);
  arena->region = region;
  arena->held = allocate(page_count(arena), sizeof *arena->held);
  arena->next = atomic_exchange(list, arena);
  return arena;
}

static bool is_empty(const Arena *arena) {
  for (int64_t page = 0; page < page_count(arena); page++)
    if (arena->held[page]) return false;
  return true;
}

void arenas_free(Arena *_Atomic *list, bool all) {
  for (Arena *arena = atomic_exchange(list, NULL), *next; arena; arena = next) {
    next = arena->next;
    if (!all && !is_empty(arena)) {
      arena->next = atomic_exchange(list, arena);
      continue;
    }
    region_free(arena->region);
    free(arena->held);
    free(arena);
  }
}

static void count_bytes(Arena *arena, const char *data, int64_t bytes, int sign) {
  for (int64_t at = data - arena->region->data, end = at + bytes; at < end;) {
    int64_t page = at / ARENA_PAGE, part = MIN((page + 1) * ARENA_PAGE, end) - at;
    if (atomic_fetch_add(&arena->held[page], (int32_t)(sign * part)) == -sign * part)
      region_discard(arena->region, range_scaled((Range){page, page + 1}, ARENA_PAGE));
    at += part;
  }
}

void arena_put(Arena *arena, const char *data, int64_t bytes) {
  count_bytes(arena, data, bytes, 1);
}
void arena_take(Arena *arena, const char *data, int64_t bytes) {
  count_bytes(arena, data, bytes, -1);
}
