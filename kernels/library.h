// Loads a shared library on demand. C and CUDA C++ both include this.
#pragma once

#include <dlfcn.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The directories that the loader searches, but for those in its cache. The caller frees it.
static inline Dl_serinfo *library_search_path(void) {
  void *program = dlopen(NULL, RTLD_NOW);
  Dl_serinfo size;
  dlinfo(program, RTLD_DI_SERINFOSIZE, &size);
  Dl_serinfo *path = (Dl_serinfo *)malloc(sizeof size + size.dls_size);
  if (!path) abort();
  *path = size;
  dlinfo(program, RTLD_DI_SERINFO, path);
  return path;
}

// As dlopen, but a bare name is never taken from the working directory. The loader would look
// there if LD_LIBRARY_PATH has an empty entry, as `LD_LIBRARY_PATH=/lib:$LD_LIBRARY_PATH` can
// leave.
static inline void *library_open(const char *name) {
  if (strchr(name, '/')) return dlopen(name, RTLD_NOW);
  Dl_serinfo *path = library_search_path();
  const Dl_serpath *directories = path->dls_serpath;
  bool shadowed = false;
  for (unsigned i = 0; i < path->dls_cnt; i++) {
    if (strcmp(directories[i].dls_name, ".") != 0) continue;
    // The others are subdirectories, which the loader searches too.
    const char *entries[] = {name,      "glibc-hwcaps", "tls",     "x86_64",
                             "aarch64", "haswell",      "avx512_1"};
    for (size_t j = 0; j < sizeof entries / sizeof *entries; j++)
      if (!access(entries[j], F_OK)) shadowed = true;
  }
  void *library = shadowed ? NULL : dlopen(name, RTLD_NOW);
  for (unsigned i = 0; shadowed && !library && i < path->dls_cnt; i++) {
    char file[PATH_MAX];
    snprintf(file, sizeof file, "%s/%s", directories[i].dls_name, name);
    if (strcmp(directories[i].dls_name, ".") != 0) library = dlopen(file, RTLD_NOW);
  }
  free(path);
  return library;
}
