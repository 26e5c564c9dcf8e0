#include "engine/observe/sampler/binaries.h"

#include "engine/base/file.h"
#include "engine/observe/sampler/names.h"

#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

enum { RANGE_BITS = 40, MOST_BINARIES = 4096 };

struct Binaries {
  Dwfl *dwfl;
  Binary *list[MOST_BINARIES];
  int count;
};

static int give_elf(Dwfl_Module *module, void **userdata, const char *name, Dwarf_Addr base,
                    char **file_name, Elf **elf) {
  (void)module, (void)base;
  *elf = ((Binary *)*userdata)->elf;
  *file_name = strdup(name);
  return -1;
}

// That of the C library would take so long to unpack that the first events would be lost.
static int find_debuginfo(Dwfl_Module *module, void **userdata, const char *name, Dwarf_Addr base,
                          const char *path, const char *link, GElf_Word checksum, char **found) {
  if (((Binary *)*userdata)->kind != CODE_PROGRAM) return -1;
  return dwfl_standard_find_debuginfo(module, userdata, name, base, path, link, checksum, found);
}

Binaries *binaries_create(void) {
  static const Dwfl_Callbacks callbacks = {.find_elf = give_elf, .find_debuginfo = find_debuginfo};
  Binaries *binaries = allocate(1, sizeof *binaries);
  binaries->dwfl = dwfl_begin(&callbacks);
  if (!binaries->dwfl) out_of_memory();
  return binaries;
}

void binaries_free(Binaries *binaries) {
  dwfl_end(binaries->dwfl);
  for (int i = 0; i < binaries->count; i++) {
    free(binaries->list[i]->symbols);
    free(binaries->list[i]);
  }
  free(binaries);
}

Dwfl *binaries_dwfl(const Binaries *binaries) { return binaries->dwfl; }

static bool next_segment(const Binary *binary, int *index, GElf_Phdr *segment) {
  while (gelf_getphdr(binary->elf, (*index)++, segment))
    if (segment->p_type == PT_LOAD) return true;
  return false;
}

// Every process of a kernel has the same one, so ours stands for it.
static Elf *open_vdso(void) {
  const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR); // NOLINT(*-no-int-to-ptr)
  if (!header) return NULL;
  return elf_memory((char *)header,
                    header->e_shoff + (size_t)header->e_shnum * header->e_shentsize);
}

// A process in a container has other files under the same paths.
static int open_file(int pid, const char *path) {
  if (*path != '/') return -1;
  TextStream inside;
  fprintf(text_open(&inside), "/proc/%d/root%s", pid, path);
  Error error;
  int file = file_open(text_close(&inside), false, &error);
  free(inside.string);
  return file >= 0 ? file : file_open(path, false, &error);
}

static Elf *open_elf(int file, const char *path) {
  if (file < 0) return strcmp(path, "[vdso]") ? NULL : open_vdso();
  Elf *elf = elf_begin(file, ELF_C_READ_MMAP_PRIVATE, NULL);
  elf_cntl(elf, ELF_C_FDDONE);
  return elf;
}

static bool measure(Binary *binary) {
  GElf_Phdr segment;
  for (int index = 0; next_segment(binary, &index, &segment);) {
    if (!binary->bytes) binary->first_address = segment.p_vaddr & -segment.p_align;
    binary->bytes = segment.p_vaddr + segment.p_memsz - binary->first_address;
    if (segment.p_flags & PF_W) binary->writable_bytes += segment.p_memsz;
  }
  return binary->bytes && binary->bytes < 1ULL << RANGE_BITS &&
         gelf_getclass(binary->elf) == ELFCLASS64;
}

// From here on, libdwfl owns the file.
static bool report(Dwfl *dwfl, Binary *binary) {
  dwfl_report_begin_add(dwfl);
  binary->module =
      dwfl_report_module(dwfl, binary->path, binary->base, binary->base + binary->bytes);
  dwfl_report_end(dwfl, NULL, NULL);
  void **userdata;
  if (!dwfl_module_info(binary->module, &userdata, NULL, NULL, NULL, NULL, NULL, NULL))
    out_of_memory();
  *userdata = binary;
  return dwfl_module_getelf(binary->module, &(GElf_Addr){0});
}

// A script may build a program anew under the same name.
static Binary *find_or_add(Binaries *binaries, int file, const char *path) {
  struct stat status = {0};
  if (file >= 0) fstat(file, &status);
  for (int i = 0; i < binaries->count; i++) {
    Binary *known = binaries->list[i];
    if (known->inode == status.st_ino && known->modified == status.st_mtime &&
        !strcmp(known->path, path))
      return known->elf ? known : NULL;
  }
  if (binaries->count == MOST_BINARIES) return NULL;
  Binary *binary = binaries->list[binaries->count++] = allocate(1, sizeof *binary);
  *binary = (Binary){.path = text_intern(path),
                     .name = text_intern(basename(path)),
                     .base = (Code)binaries->count << RANGE_BITS,
                     .is_library = strstr(basename(path), ".so"),
                     .inode = status.st_ino,
                     .modified = status.st_mtime,
                     .kind = kind_of_file(path)};
  binary->elf = open_elf(file, path);
  bool usable = binary->elf && measure(binary);
  if (!usable) elf_end(binary->elf);
  if (!usable || !report(binaries->dwfl, binary)) binary->elf = NULL;
  return binary->elf ? binary : NULL;
}

Binary *binaries_open(Binaries *binaries, int pid, const char *path) {
  int file = open_file(pid, path);
  Binary *binary = find_or_add(binaries, file, path);
  if (file >= 0) close(file);
  return binary;
}

uint64_t binary_start(const Binary *binary, uint64_t address, uint64_t offset) {
  GElf_Phdr segment;
  for (int index = 0; next_segment(binary, &index, &segment);)
    if (segment.p_flags & PF_X && offset < segment.p_offset + segment.p_filesz)
      return address - offset + segment.p_offset - segment.p_vaddr + binary->first_address;
  return 0;
}

// Of several names for one address, the plainest comes last.
static int compare_symbols(const void *left, const void *right) {
  const Symbol *a = left, *b = right;
  if (a->begin != b->begin) return a->begin < b->begin ? -1 : 1;
  int underscores = (int)strspn(b->name, "_") - (int)strspn(a->name, "_");
  return underscores ? underscores : (int)strlen(b->name) - (int)strlen(a->name);
}

// libdwfl would search all of them for each address.
void binary_read_symbols(Binary *binary) {
  if (binary->has_read_symbols) return;
  binary->has_read_symbols = true;
  int count = MAX(dwfl_module_getsymtab(binary->module), 0);
  binary->symbols = reallocate(NULL, count + 1, sizeof(Symbol));
  for (int i = 0; i < count; i++) {
    GElf_Sym symbol;
    GElf_Addr address;
    GElf_Word section;
    const char *name =
        dwfl_module_getsym_info(binary->module, i, &symbol, &address, &section, NULL, NULL);
    int type = name && *name ? GELF_ST_TYPE(symbol.st_info) : STT_NOTYPE;
    if ((type == STT_FUNC || type == STT_OBJECT) && symbol.st_size && section != SHN_UNDEF)
      binary->symbols[binary->symbol_count++] =
          (Symbol){address, address + symbol.st_size, name, type == STT_OBJECT};
  }
  qsort(binary->symbols, (size_t)binary->symbol_count, sizeof(Symbol), compare_symbols);
}

Binary *binary_at(const Binaries *binaries, Code code) {
  uint64_t index = (code >> RANGE_BITS) - 1;
  return index < (uint64_t)binaries->count && binaries->list[index]->elf ? binaries->list[index]
                                                                         : NULL;
}

Symbol *symbol_at(const Binaries *binaries, Code code) {
  Binary *binary = binary_at(binaries, code);
  if (!binary) return NULL;
  binary_read_symbols(binary);
  int low = 0, high = binary->symbol_count; // the first that begins after it
  while (low < high) {
    int middle = (low + high) / 2;
    if (binary->symbols[middle].begin <= code)
      low = middle + 1;
    else
      high = middle;
  }
  return low && code < binary->symbols[low - 1].end ? &binary->symbols[low - 1] : NULL;
}

const uint8_t *code_bytes(const Binaries *binaries, Code code, size_t *available) {
  const Binary *binary = binary_at(binaries, code);
  size_t file_bytes;
  const char *file = binary ? elf_rawfile(binary->elf, &file_bytes) : NULL;
  GElf_Phdr segment;
  for (int index = 0; file && next_segment(binary, &index, &segment);) {
    uint64_t within = code - binary->base + binary->first_address - segment.p_vaddr;
    if (within >= segment.p_filesz || segment.p_offset + segment.p_filesz > file_bytes) continue;
    *available = segment.p_filesz - within;
    return (const uint8_t *)file + segment.p_offset + within;
  }
  return NULL;
}

CodeKind code_kind(const Binaries *binaries, Code code) {
  const Binary *binary = binary_at(binaries, code);
  Symbol *symbol = symbol_at(binaries, code);
  if (!symbol) return binary ? binary->kind : CODE_PROGRAM;
  if (!symbol->classified) symbol->kind = kind_of_function(symbol->name, binary->kind);
  symbol->classified = true;
  return symbol->kind;
}
