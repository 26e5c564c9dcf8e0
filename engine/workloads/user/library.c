#include "engine/workloads/user/library.h"

#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

bool is_library(const char *path, int file) {
  Elf64_Ehdr header = {0};
  const char *extension = strrchr(path, '.');
  bool is_elf = read(file, &header, sizeof header) > 0 && !memcmp(header.e_ident, ELFMAG, SELFMAG);
  return is_elf ? header.e_type != ET_REL : extension && !strcmp(extension, ".so");
}

// NULL unless all of it lies in the file.
static void *table_at(char *bytes, size_t size, uint64_t offset, uint64_t length) {
  bool inside = offset <= size && length <= size - offset;
  return inside && offset % sizeof(uint64_t) == 0 ? bytes + offset : NULL;
}

// The loader would prefer what it has seen before to the library's own definitions: the C library's
// step() to the user's, and the first build's C++ inline variables to those of the second.
static void keep_own_symbols(Elf64_Sym *symbols, size_t count) {
  for (Elf64_Sym *symbol = symbols; symbol < symbols + count; symbol++) {
    if (symbol->st_shndx == SHN_UNDEF) continue;
    if (ELF64_ST_VISIBILITY(symbol->st_other) == STV_DEFAULT) symbol->st_other |= STV_PROTECTED;
    if (ELF64_ST_BIND(symbol->st_info) == STB_GNU_UNIQUE)
      symbol->st_info = ELF64_ST_INFO(STB_GLOBAL, ELF64_ST_TYPE(symbol->st_info));
  }
}

// False if it is cut short, as while it is being written: its table of sections comes last. The
// loader would crash on that. It names other faults itself.
static bool isolate(char *bytes, size_t size) {
  const Elf64_Ehdr *header = table_at(bytes, size, 0, sizeof *header);
  if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
      header->e_ident[EI_CLASS] != ELFCLASS64)
    return true;
  const Elf64_Shdr *sections =
      table_at(bytes, size, header->e_shoff, header->e_shnum * sizeof *sections);
  for (int i = 0; sections && i < header->e_shnum; i++) {
    if (sections[i].sh_type != SHT_DYNSYM) continue;
    Elf64_Sym *symbols = table_at(bytes, size, sections[i].sh_offset, sections[i].sh_size);
    if (symbols) keep_own_symbols(symbols, sections[i].sh_size / sizeof *symbols);
  }
  return sections;
}

// The loader's message begins with the name of our copy.
static void *open_copy(const char *copy, Error *error) {
  void *library = dlopen(copy, RTLD_NOW);
  const char *cause = library ? "" : dlerror();
  error_set(error, "it cannot be loaded: %s",
            strncmp(cause, copy, strlen(copy)) != 0 ? cause : cause + strlen(copy) + strlen(": "));
  return library;
}

// Not by /proc/self, since a debugger opens that name too.
static Text path_of(int file) {
  char pid[32] = "";
  return text("/proc/%s/fd/%d", readlink("/proc/self", pid, sizeof pid - 1) > 0 ? pid : "self",
              file);
}

// From a copy in memory, which stays open. So each build has a name of its own, the user may
// overwrite the file, and it does not matter if /tmp forbids programs.
void *library_load(char *bytes, size_t size, const char *original, Error *error) {
  if (!isolate(bytes, size)) {
    error_set(error, "it cannot be loaded: the file is cut short");
    return NULL;
  }
  int file = memfd_create("kernel.so", MFD_CLOEXEC);
  if (file < 0 || write(file, bytes, size) != (ssize_t)size) {
    error_set(error, "it cannot be copied into memory: %s", strerror(errno));
    return NULL;
  }
  Text copy = path_of(file);
  void *library = open_copy(copy.s, error);
  // The libraries that it finds beside itself, by $ORIGIN, come only with the original.
  char *path = library || !original ? NULL : realpath(original, NULL);
  if (path && dlopen(path, RTLD_NOW)) library = open_copy(copy.s, error);
  free(path);
  if (!library) close(file);
  return library;
}
