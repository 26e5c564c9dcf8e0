// Counts OpenMP's parallel regions.
//
// LLVM's and Intel's runtimes call a tool for each. GCC's does not, so the program's calls of it
// are turned to us. We export no GOMP_parallel for that: a library that is loaded later may bring
// its own copy of the runtime, and we could not tell which copy it has meant.
#include "engine/observe/sampler/preloaded/library.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

static atomic_llong *regions;
static atomic_bool told_as_tool;

static void count_region(void) { atomic_fetch_add_explicit(regions, 1, memory_order_relaxed); }

// None takes more than eight arguments, and each of those is a whole number or a pointer.
typedef long Entry(long, long, long, long, long, long, long, long);

#define ENTRIES(DO)                                                                                \
  DO(GOMP_parallel)                                                                                \
  DO(GOMP_parallel_reductions)                                                                     \
  DO(GOMP_parallel_sections)                                                                       \
  DO(GOMP_parallel_loop_dynamic)                                                                   \
  DO(GOMP_parallel_loop_guided)                                                                    \
  DO(GOMP_parallel_loop_runtime)                                                                   \
  DO(GOMP_parallel_loop_nonmonotonic_dynamic)                                                      \
  DO(GOMP_parallel_loop_nonmonotonic_guided)                                                       \
  DO(GOMP_parallel_loop_nonmonotonic_runtime)                                                      \
  DO(GOMP_parallel_loop_maybe_nonmonotonic_runtime)

#define DEFINE(name)                                                                               \
  static Entry *original_##name;                                                                   \
  static long counted_##name(long a, long b, long c, long d, long e, long f, long g, long h) {     \
    if (!told_as_tool) count_region();                                                             \
    return original_##name(a, b, c, d, e, f, g, h);                                                \
  }
ENTRIES(DEFINE)

#define LIST(name) {#name, &original_##name, counted_##name},
static const struct {
  const char *name;
  Entry **original, *counted;
} entries[] = {ENTRIES(LIST)};

// Of one loaded file.
typedef struct {
  const ElfW(Sym) * symbols;
  const char *names;
  uintptr_t base, sealed, sealed_end; // the last two are of what the loader has made read-only
} Linkage;

static void turn_slot(const Linkage *linkage, uintptr_t slot, Entry *to) {
  uintptr_t size = (uintptr_t)getpagesize(), page = slot & -size;
  bool sealed = page >= (linkage->sealed & -size) && page < (linkage->sealed_end & -size);
  // NOLINTBEGIN(performance-no-int-to-ptr): the loader gives addresses as numbers
  if (mprotect((void *)page, size, PROT_READ | PROT_WRITE)) return;
  *(Entry **)slot = to;
  if (sealed) mprotect((void *)page, size, PROT_READ);
}

static void turn_calls(const Linkage *linkage, uintptr_t table, size_t bytes) {
  const ElfW(Rela) *relocations = (const ElfW(Rela) *)table;
  for (size_t i = 0; table && i < bytes / sizeof *relocations; i++) {
    size_t symbol = ELF64_R_SYM(relocations[i].r_info);
    const char *name = symbol ? linkage->names + linkage->symbols[symbol].st_name : "";
    if (*name != 'G' || linkage->symbols[symbol].st_shndx != SHN_UNDEF) continue;
    for (size_t entry = 0; entry < sizeof entries / sizeof *entries; entry++)
      if (!strcmp(name, entries[entry].name) &&
          (*entries[entry].original = (Entry *)dlsym(RTLD_DEFAULT, name)))
        turn_slot(linkage, linkage->base + relocations[i].r_offset, entries[entry].counted);
  }
}

static int turn_file(struct dl_phdr_info *file, size_t size, void *unused) {
  (void)size, (void)unused;
  Linkage linkage = {.base = file->dlpi_addr};
  uintptr_t values[DT_JMPREL + 1] = {0};
  for (const ElfW(Phdr) *part = file->dlpi_phdr; part < file->dlpi_phdr + file->dlpi_phnum;
       part++) {
    uintptr_t address = linkage.base + part->p_vaddr;
    if (part->p_type == PT_GNU_RELRO) {
      linkage.sealed = address;
      linkage.sealed_end = address + part->p_memsz;
    }
    // The loader adds the base to the addresses in such a table, unless that is read-only.
    if (part->p_type != PT_DYNAMIC || !(part->p_flags & PF_W)) continue;
    for (const ElfW(Dyn) *item = (const ElfW(Dyn) *)address; item->d_tag; item++)
      if (item->d_tag <= DT_JMPREL) values[item->d_tag] = item->d_un.d_val;
  }
  if (values[DT_SYMTAB] <= linkage.base) return 0;
  linkage.symbols = (const ElfW(Sym) *)values[DT_SYMTAB];
  linkage.names = (const char *)values[DT_STRTAB];
  // NOLINTEND(performance-no-int-to-ptr)
  turn_calls(&linkage, values[DT_JMPREL], values[DT_PLTRELSZ]);
  turn_calls(&linkage, values[DT_RELA], values[DT_RELASZ]);
  return 0;
}

void count_regions_in(atomic_llong *count) {
  regions = count;
  dl_iterate_phdr(turn_file, NULL);
}

// As OpenMP 5 declares them in omp-tools.h, which GCC lacks.
typedef void *Lookup(const char *name);
typedef struct {
  int (*initialize)(Lookup *lookup, int device, void *data);
  void (*finalize)(void *data);
  uint64_t data;
} Tool;

static int begin_tool(Lookup *lookup, int device, void *data) {
  enum { PARALLEL_BEGIN = 3 };
  (void)device, (void)data;
  int (*set_callback)(int, void (*)(void)) = lookup("ompt_set_callback");
  told_as_tool = set_callback && set_callback(PARALLEL_BEGIN, count_region);
  return told_as_tool;
}

static void end_tool(void *data) { (void)data; }

// A tool of the user's own goes first.
EXPORTED Tool *ompt_start_tool(unsigned version, const char *runtime);
EXPORTED Tool *ompt_start_tool(unsigned version, const char *runtime) {
  static Tool ours = {begin_tool, end_tool, 0};
  __typeof__(ompt_start_tool) *next = dlsym(RTLD_NEXT, "ompt_start_tool");
  Tool *other = next ? next(version, runtime) : NULL;
  return other || !regions || getenv("OMP_TOOL_LIBRARIES") ? other : &ours;
}
