#include "engine/observe/sampler/spaces.h"

#include "engine/base/file.h"
#include "engine/observe/proc.h"
#include "engine/observe/sampler/source.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SMALLEST_STATIC_ARRAY = 64 * KIB };
static const double search_seconds = 0.02;
// Reading them stalls the process for a moment.
static const double maps_seconds = 0.05, maps_seconds_over_cost = 200;

void space_clear(Space *space) {
  free(space->images.list);
  space->images = (Images){0};
  blocks_free(&space->blocks);
  space->visit_count = space->access_count = 0;
  space->maps_due = 0;
  space->attached = false;
}

static void space_free(Space *space) {
  space_clear(space);
  free(space->visits);
  free(space->accesses);
  free(space);
}

void spaces_free(Spaces *spaces) {
  for (int i = 0; i < spaces->count; i++) space_free(spaces->list[i]);
  free(spaces->list);
}

Space *spaces_find(Spaces *spaces, int pid) {
  for (int i = 0; i < spaces->count; i++) {
    int index = (spaces->latest + i) % spaces->count;
    if (spaces->list[index]->pid == pid) return spaces->list[spaces->latest = index];
  }
  return NULL;
}

Space *spaces_get(Spaces *spaces, int pid) {
  Space *space = spaces_find(spaces, pid);
  if (space) return space;
  spaces->list = reallocate(spaces->list, spaces->count + 1, sizeof(Space *));
  space = spaces->list[spaces->count++] = allocate(1, sizeof *space);
  space->pid = pid;
  return space;
}

static bool read_totals(Space *space) {
  Text directory = text("/proc/%d", space->pid);
  Stat stat;
  if (!proc_read_stat(directory.s, &stat) || (stat.state == 'Z' && stat.thread_count <= 1))
    return false;
  space->cpu_seconds = fmax(proc_cpu_seconds(space->pid), stat.run_seconds);
  space->page_faults = (double)stat.minor_faults;
  space->resident_bytes = (double)stat.resident_pages * getpagesize();
  return true;
}

void spaces_attach(Spaces *spaces, int pid) {
  Space *space = spaces_get(spaces, pid);
  space->attached = space->followed_by_thread = true;
  read_totals(space);

  space_read_maps(spaces, space, clock_now());
}

void spaces_fork(Spaces *spaces, int pid, int parent_pid) {
  const Space *parent = spaces_find(spaces, parent_pid);
  Space *child = spaces_get(spaces, pid);
  if (parent == child) return;
  space_clear(child);
  if (!parent) return;
  child->blocks = blocks_inherit(&parent->blocks);
  child->images = (Images){allocate(parent->images.count, sizeof(Image)), parent->images.count};
  for (int i = 0; i < child->images.count; i++) child->images.list[i] = parent->images.list[i];
}

// Fortran's common blocks are one symbol each. Their members are worth a moment's search, but no
// more: the program is running, and its events are waiting.
static void add_variable(Space *space, const Binary *binary, const Symbol *symbol, Block block,
                         double deadline) {
  enum { MOST_MEMBERS = 64 };
  Variable members[MOST_MEMBERS];
  bool may_be_common =
      symbol->name[strlen(symbol->name) - 1] == '_' && block.end - block.begin >= MIB;
  int count = may_be_common ? source_variables(binary, symbol->begin, symbol->end, deadline,
                                               members, MOST_MEMBERS)
                            : 0;
  blocks_put(&space->blocks, block);
  for (const Variable *member = members; member < members + count; member++) {
    Code end = symbol->end;
    for (const Variable *other = members; other < members + count; other++)
      if (other->begin > member->begin) end = MIN(end, other->begin);
    blocks_put(&space->blocks, (Block){block.begin + member->begin - symbol->begin,
                                       block.begin + end - symbol->begin, BLOCK_STATIC,
                                       member->begin, .old = block.old});
  }
}

// Returns the bytes of its static arrays.
static uint64_t add_image(Space *space, Binary *binary, uint64_t start, bool old) {
  if (!start || !images_add(&space->images, (Image){start, start + binary->bytes, binary}) ||
      binary->kind != CODE_PROGRAM || binary->writable_bytes < MIB)
    return 0;
  binary_read_symbols(binary);
  double deadline = clock_now() + search_seconds;
  for (const Symbol *symbol = binary->symbols; symbol < binary->symbols + binary->symbol_count;
       symbol++)
    if (symbol->is_data && symbol->end - symbol->begin >= SMALLEST_STATIC_ARRAY)
      add_variable(space, binary, symbol,
                   (Block){start + symbol->begin - binary->base, start + symbol->end - binary->base,
                           BLOCK_STATIC, symbol->begin, .old = old},
                   deadline);
  return binary->writable_bytes;
}

static uint64_t add_mapping(Spaces *spaces, Space *space, const Event *mapping, bool old) {
  const char *path = mapping->path;
  if (mapping->executable) {
    Binary *binary = *path == '/' || !strcmp(path, "[vdso]")
                         ? binaries_open(spaces->binaries, space->pid, path)
                         : NULL;
    if (binary)
      return add_image(space, binary, binary_start(binary, mapping->address, mapping->offset), old);
  }
  BlockKind kind = !strcmp(path, "[heap]")    ? BLOCK_HEAP
                   : !strcmp(path, "[stack]") ? BLOCK_STACK
                   : *path == '/'             ? BLOCK_FILE
                                              : BLOCK_MAPPING;
  // The rest of a program's files holds its constants and small variables.
  if (kind == BLOCK_FILE && (mapping->bytes < MIB || strstr(path, ".so") ||
                             images_code(&space->images, mapping->address)))
    return 0;
  return blocks_fill(&space->blocks, (Block){mapping->address, mapping->address + mapping->bytes,
                                             kind, .old = old});
}

uint64_t space_map(Spaces *spaces, Space *space, const Event *mapping) {
  return add_mapping(spaces, space, mapping, false);
}

// "7f10c000-7f10d000 r-xp 00002000 08:01 1234    /usr/lib/libm.so.6"
static bool parse_mapping(char *line, Event *mapping) {
  mapping->address = strtoull(line, &line, 16);
  if (*line != '-') return false;
  mapping->bytes = strtoull(line + 1, &line, 16) - mapping->address;
  if (strlen(line) < strlen(" rwxp ") || line[1] != 'r') return false;
  mapping->executable = line[3] == 'x';
  mapping->offset = strtoull(line + strlen(" rwxp "), &line, 16);
  for (int skipped = 0; skipped < 2; skipped++) {
    line += strspn(line, " ");
    line += strcspn(line, " ");
  }
  mapping->path = line + strspn(line, " ");
  return true;
}

void space_read_maps(Spaces *spaces, Space *space, double now) {
  if (now < space->maps_due) return;
  bool old = space->attached && space->maps_due == 0;
  double began = clock_of_thread();
  char *maps = file_slurp(text("/proc/%d", space->pid).s, "maps"), *rest = maps;
  space->maps_due = now + fmax(maps_seconds, maps_seconds_over_cost * spaces->count *
                                                 (clock_of_thread() - began));
  for (char *line; (line = strsep(&rest, "\n"));) {
    Event mapping = {0};
    if (parse_mapping(line, &mapping)) add_mapping(spaces, space, &mapping, old);
  }
  free(maps);
}

void spaces_poll(Spaces *spaces) {
  double resident = 0;
  int kept = 0;
  for (int i = 0; i < spaces->count; i++) {
    Space *space = spaces->list[i];
    double seconds = space->cpu_seconds, faults = space->page_faults;
    bool alive = read_totals(space);
    spaces->cpu_seconds += fmax(space->cpu_seconds - seconds, 0);
    spaces->page_faults += fmax(space->page_faults - faults, 0);

    space->seen_faults += fmax(space->page_faults - faults, 0);
    space->peak_pages = fmax(space->peak_pages, space->resident_bytes / getpagesize());
    double repeated =
        space->seen_faults >= 3 * space->peak_pages ? space->seen_faults - space->peak_pages : 0;
    spaces->repeated_faults += repeated - space->repeated_faults;
    space->repeated_faults = repeated;
    resident += alive ? space->resident_bytes : 0;
    if (alive)
      spaces->list[kept++] = space;
    else
      space_free(space);
  }
  spaces->count = kept;
  spaces->peak_bytes = fmax(spaces->peak_bytes, resident);
}
