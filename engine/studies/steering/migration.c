#include "engine/studies/steering/migration.h"

#include <errno.h>
#include <numaif.h>
#include <stdlib.h>
#include <string.h>

enum { BATCH = 2048 }; // pages in one system call

void migration_begin(Migration *migration, Slices slices) {
  free(migration->wanted.list);
  *migration = (Migration){slices, migration->way_back};
  for (int64_t i = 0; i < slices.count; i++)
    migration->bytes += (double)(slices.list[i].end - slices.list[i].begin);
}

// The way back is kept until it has been gone, in case something overtakes the return.
void migration_begin_return(Migration *migration) {
  Slices slices = {0};
  for (int64_t i = migration->way_back.count; i-- > 0;)
    slices_add(&slices, migration->way_back.list[i]);
  migration_begin(migration, slices);
  migration->returning = true;
}

void migration_free(Migration *migration) {
  free(migration->wanted.list);
  free(migration->way_back.list);
  *migration = (Migration){0};
}

// A huge page moves as a whole, so interleaving goes by those.
static void choose_nodes(const Machine *machine, const Slice *slice, void *const *pages, int count,
                         int *ids) {
  int all[MOST_NODES], nodes = 0;
  for (int node = 0; node < machine->node_count; node++)
    if (slice->node == EVERY_NODE ? machine_interleaves_on(machine, node) : node == slice->node)
      all[nodes++] = machine->nodes[node].id;
  for (int i = 0; i < count; i++)
    ids[i] = nodes
                 ? all[(uintptr_t)pages[i] / (uintptr_t)machine->huge_page_bytes % (uintptr_t)nodes]
                 : -1;
}

// Of pages that exist. Takes them off the front of the slice.
static void move_batch(Migration *migration, const Machine *machine, Slice *slice) {
  void *pages[BATCH];
  int from[BATCH], to[BATCH], after[BATCH], count = 0, misplaced = 0;
  uint64_t size = (uint64_t)machine->page_bytes, at = slice->begin & -size;
  for (; count < BATCH && at < slice->end; at += size)
    pages[count++] = (void *)at; // NOLINT(performance-no-int-to-ptr)
  migration->done_bytes += (double)(MIN(at, slice->end) - slice->begin);
  slice->begin = at;
  choose_nodes(machine, slice, pages, count, to);
  if (move_pages(slice->pid, (unsigned long)count, pages, NULL, from, 0)) {
    if (errno != ESRCH) migration->failure = errno;
    return;
  }
  for (int i = 0; i < count; i++) {
    if (from[i] < 0 || to[i] < 0 || from[i] == to[i]) continue;
    uint64_t page = (uintptr_t)pages[i];
    if (!migration->returning)
      slices_add(&migration->way_back,
                 (Slice){slice->pid, machine_node(machine, from[i]), page, page + size});
    pages[misplaced] = pages[i];
    to[misplaced++] = to[i];
  }
  if (!misplaced) return;
  if (move_pages(slice->pid, (unsigned long)misplaced, pages, to, after, MPOL_MF_MOVE) < 0)
    migration->failure = errno;
  // Its own answer is wrong for the parts of a huge page.
  if (move_pages(slice->pid, (unsigned long)misplaced, pages, NULL, after, 0)) return;
  for (int i = 0; i < misplaced; i++)
    *(after[i] == to[i] ? &migration->moved_bytes : &migration->stuck_bytes) += (double)size;
}

static bool is_target(const Snapshot *look, int pid) {
  EACH_PROCESS (process, look)
    if (process->pid == pid) return process->target;
  return false;
}

void migration_advance(Migration *migration, const Machine *machine, const Snapshot *look,
                       double seconds) {
  for (double end = clock_now() + seconds; migration_goes_on(migration) && clock_now() < end;) {
    Slice *slice = &migration->wanted.list[migration->next];
    if (slice->begin < slice->end && is_target(look, slice->pid))
      move_batch(migration, machine, slice);
    else
      migration->next++;
  }
  if (migration->returning && !migration_goes_on(migration)) migration->way_back.count = 0;
}

Text migration_outcome(const Migration *migration) {
  Text outcome = migration->moved_bytes > 0
                     ? text("%s of pages were moved%s.", bytes_text(migration->moved_bytes).s,
                            migration->returning ? " back" : "")
                     : text("No page was moved.");
  if (migration->failure)
    text_add(&outcome, " The kernel refused to move %s: %s.",
             migration->moved_bytes > 0 ? "more" : "them", strerror(migration->failure));
  else if (migration->stuck_bytes > migration->moved_bytes / 20)
    text_add(&outcome, " %s could not be: they are shared or locked, or their NUMA node is full.",
             bytes_text(migration->stuck_bytes).s);
  return outcome;
}
