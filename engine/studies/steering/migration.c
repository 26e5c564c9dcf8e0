#include "engine/studies/steering/migration.h"

#include <errno.h>
#include <numaif.h>
#include <stdlib.h>
#include <string.h>

enum { BATCH = 2048 }; // pages in one system call

void migration_begin(Migration *migration, Slices slices) {
  free(migration->wanted.list);
  *migration = (Migration){slices, migration->way_back, .noting = true};
  for (int64_t i = 0; i < slices.count; i++)
    migration->bytes += (double)(slices.list[i].end - slices.list[i].begin);
}

static bool follows(const Slice *slice) {
  return slice[-1].pid == slice->pid && slice[-1].end <= slice->begin;
}

// The last pass over the memory is undone first, but each from its start, so that it can go in
// batches. The way back is kept until it has been gone, in case something overtakes the return.
void migration_begin_return(Migration *migration) {
  Slices slices = {0};
  const Slice *moves = migration->way_back.list;
  for (int64_t end = migration->way_back.count, first = end; end > 0; end = first) {
    while (--first > 0 && follows(&moves[first])) continue;
    for (int64_t i = first; i < end; i++) slices_add(&slices, moves[i]);
  }
  migration_begin(migration, slices);
  migration->returning = true;
  migration->noting = false;
}

void migration_free(Migration *migration) {
  free(migration->wanted.list);
  free(migration->way_back.list);
  *migration = (Migration){0};
}

// Pages of one process. Each system call has a high cost of its own, so it takes many slices.
typedef struct {
  int pid, count;
  void *pages[BATCH];
  int to[BATCH]; // ids
} Batch;

// Takes them off the front of the slice. A huge page moves as a whole, so interleaving goes by
// those.
static void add_pages(Batch *batch, const Machine *machine, Slice *slice) {
  int ids[MOST_NODES];
  uint64_t nodes = 0, size = (uint64_t)machine->page_bytes, at = slice->begin & -size;
  for (int node = 0; node < machine->node_count; node++)
    if (slice->node == EVERY_NODE ? machine_interleaves_on(machine, node) : node == slice->node)
      ids[nodes++] = machine->nodes[node].id;
  for (; nodes && batch->count < BATCH && at < slice->end; at += size) {
    if (batch->count && (uintptr_t)batch->pages[batch->count - 1] == at)
      continue;                              // two slices meet
    batch->pages[batch->count] = (void *)at; // NOLINT(performance-no-int-to-ptr)
    batch->to[batch->count++] = ids[at / (uint64_t)machine->huge_page_bytes % nodes];
  }
  slice->begin = nodes ? MIN(at, slice->end) : slice->end;
}

// Those of them that exist.
static void move_batch(Migration *migration, const Machine *machine, Batch *batch) {
  int nodes[BATCH], misplaced = 0;
  uint64_t size = (uint64_t)machine->page_bytes;
  if (move_pages(batch->pid, (unsigned long)batch->count, batch->pages, NULL, nodes, 0)) {
    if (errno != ESRCH) migration->failure = errno;
    return;
  }
  for (int i = 0; i < batch->count; i++) {
    uint64_t page = (uintptr_t)batch->pages[i];
    if (nodes[i] >= 0 && migration->noting)
      slices_add(&migration->way_back,
                 (Slice){batch->pid, machine_node(machine, nodes[i]), page, page + size});
    if (nodes[i] < 0 || nodes[i] == batch->to[i] || migration->noting) continue;
    batch->pages[misplaced] = batch->pages[i];
    batch->to[misplaced++] = batch->to[i];
  }
  if (!misplaced) return;
  if (move_pages(batch->pid, (unsigned long)misplaced, batch->pages, batch->to, nodes,
                 MPOL_MF_MOVE) < 0)
    migration->failure = errno;
  // Its own answer is wrong for the parts of a huge page.
  if (move_pages(batch->pid, (unsigned long)misplaced, batch->pages, NULL, nodes, 0)) return;
  for (int i = 0; i < misplaced; i++)
    *(nodes[i] == batch->to[i] ? &migration->moved_bytes : &migration->stuck_bytes) += (double)size;
}

// A batch only goes forward in memory, since the way back may name a page twice.
static void fill_batch(Migration *migration, const Machine *machine, Batch *batch) {
  for (uint64_t last = 0; migration_goes_on(migration) && batch->count < BATCH;) {
    Slice rest = migration->wanted.list[migration->next];
    uint64_t begin = rest.begin += migration->done;
    if (rest.pid != batch->pid || begin < last) return;
    add_pages(batch, machine, &rest);
    last = rest.begin;
    if (!migration->noting) migration->done_bytes += (double)(last - begin);
    migration->done = last == rest.end ? 0 : migration->done + last - begin;
    migration->next += last == rest.end;
  }
}

static bool is_target(const Snapshot *look, int pid) {
  EACH_PROCESS (process, look)
    if (process->pid == pid) return process->target;
  return false;
}

void migration_advance(Migration *migration, const Machine *machine, const Snapshot *look,
                       double seconds) {
  for (double end = clock_now() + seconds; migration_goes_on(migration) && clock_now() < end;) {
    Batch batch = {migration->wanted.list[migration->next].pid};
    fill_batch(migration, machine, &batch);
    if (is_target(look, batch.pid)) move_batch(migration, machine, &batch);
    if (!migration->noting || migration_goes_on(migration)) continue;
    migration->noting = false;
    migration->next = 0;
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
    text_add(&outcome,
             " %s could not be moved. That happens when several threads share one huge page, or a "
             "NUMA node is full.",
             bytes_text(migration->stuck_bytes).s);
  return outcome;
}
