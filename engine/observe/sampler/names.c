#include "engine/observe/sampler/names.h"

#include "engine/launch/runtimes.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

// NOLINTNEXTLINE(bugprone-reserved-identifier): the C++ library has it, but no header for C
char *__cxa_demangle(const char *mangled, char *buffer, size_t *length, int *status);

typedef struct {
  CodeKind kind;
  const char *patterns; // with spaces between
} Family;

static const Family files[] = {
    {CODE_MPI, "libmpi* libopen-pal* libopen-rte* libpmi* mca_* libmca_* libuc[cmpst].* libuct_* "
               "libfabric* libpsm* libhcoll* libibverbs* libmlx5* *-fi.so"},
    {CODE_MATH, "libm.so* libm-* libmvec* libimf* libsvml* libamdlibm* libquadmath*"},
    {CODE_ALLOCATOR, "libjemalloc* libtcmalloc* libmimalloc* libtbbmalloc*"},
    {CODE_SUPPORT, "libc.so* libc-* ld-* libpthread* librt* libdl* libgcc_s* libstdc++* libc++* "
                   "libgfortran* libifcore* libintlc* libflang* libevent* libnuma* \\[vdso\\]"}};

// Without their leading underscores. The first that matches counts.
static const Family functions[] = {
    {CODE_CLOCK, "omp_get_* MPI_Wtime PMPI_Wtime mpi_wtime_ pmpi_wtime_ ompi_wtime_f"},
    {CODE_ALLOCATOR, "malloc calloc realloc memalign posix_memalign aligned_alloc valloc "
                     "libc_*alloc libc_memalign GI_*alloc int_*alloc int_memalign mid_memalign* "
                     "sysmalloc*"},
    {CODE_YIELD, "sched_yield GI_*sched_yield"},
    {CODE_THREADING, "GOMP_* gomp_* kmp_* kmpc_* pthread_spin_*lock pthread_barrier_wait* "
                     "pthread_cond_* pthread_mutex_*lock* lll_lock_* futex_* blas_thread_server "
                     "exec_blas_async* exec_blas"},
    {CODE_MPI, "MPI_* PMPI_* MPIR_* MPID* ompi_* opal_*"},
    {CODE_SUPPORT, "memset* memcpy* memmove* Znwm* Znam* start_thread clone clone3"}};

static CodeKind kind_of(const char *name, const Family *families, int count, CodeKind otherwise) {
  Text pattern;
  for (const Family *family = families; family < families + count; family++)
    for (const char *patterns = family->patterns; words_next(&patterns, &pattern);)
      if (!fnmatch(pattern.s, name, 0)) return family->kind;
  return otherwise;
}

CodeKind kind_of_file(const char *path) {
  if (openmp_in(runtime_in_mapping(path))) return CODE_THREADING;
  return kind_of(basename(path), files, COUNT_OF(files), CODE_PROGRAM);
}

CodeKind kind_of_function(const char *symbol, CodeKind of_its_file) {
  // A region has the name of the function that it is in, and that may be any.
  if (strstr(symbol, "._omp_fn.")) return of_its_file;
  symbol += strspn(symbol, "_");
  return kind_of(text("%.*s", (int)strcspn(symbol, ".@"), symbol).s, functions, COUNT_OF(functions),
                 of_its_file);
}

// "double ns::Grid<3>::sum<int>(int) const" becomes "ns::Grid::sum".
static Text without_types(const char *demangled) {
  static const char anonymous[] = "(anonymous namespace)::", operator_word[] = "operator";
  Text name = {""};
  int depth = 0;
  for (const char *at = demangled; *at; at++) {
    if (!strncmp(at, anonymous, strlen(anonymous))) {
      at += strlen(anonymous) - 1;
    } else if (!depth && !strncmp(at, operator_word, strlen(operator_word))) {
      const char *sign = at + strlen(operator_word);
      text_add(&name, "%.*s", (int)(sign - at) + (*sign ? 1 + (int)strcspn(sign + 1, "(") : 0), at);
      break;
    } else if (strchr("<([", *at)) {
      depth++;
    } else if (strchr(">)]", *at)) {
      depth--;
    } else if (!depth && *at == ' ') {
      if (!strncmp(at, " const", strlen(" const")) || at[1] == '&') break;
      name = (Text){""}; // that was its return type
    } else if (!depth) {
      text_add(&name, "%c", *at);
    }
  }
  return name;
}

const char *plain_name(const char *symbol) {
  char *stem = strndup(symbol, 1 + strcspn(symbol + 1, ".@")), *in_module = strstr(stem, "_MOD_"),
       *demangled = strncmp(stem, "_Z", 2) ? NULL : __cxa_demangle(stem, NULL, NULL, &(int){0});
  if (!strncmp(stem, "__mem", strlen("__mem")) &&
      !in_module) { // as in __memset_avx2_unaligned_erms
    memmove(stem, stem + 2, strlen(stem) - 1);
    stem[strcspn(stem, "_")] = '\0';
  }
  Text name = demangled                 ? without_types(demangled)
              : in_module               ? text("%s", in_module + strlen("_MOD_"))
              : !strcmp(stem, "MAIN__") ? text("MAIN")
                                        : text("%s", stem);
  free(demangled);
  free(stem);
  return text_intern(*name.s ? name.s : symbol);
}

bool is_nameless_region(const char *symbol) {
  return !strncmp(symbol, ".omp_", strlen(".omp_")) || !strncmp(symbol, "__omp_outlined", 14);
}

static bool is_of_name(char letter) { return isalnum((unsigned char)letter) || letter == '_'; }

// The name that ends before `end`, or before an index that does.
static Text name_before(const char *line, const char *end) {
  while (end > line && strchr(" ])", end[-1])) {
    const char *bracket = end[-1] == ']' ? memrchr(line, '[', (size_t)(end - line)) : NULL;
    end = bracket ? bracket : end - 1;
  }
  const char *begin = end;
  while (begin > line && is_of_name(begin[-1])) begin--;
  return isdigit((unsigned char)*begin) ? (Text){""} : text("%.*s", (int)(end - begin), begin);
}

// allocate(a(n), grid%b(n, m), stat=failure)
static Text fortran_names(const char *line, const char *list) {
  Text names = {""};
  const char *opening = list;
  for (int depth = 0; *list && (depth || (*list != ')' && *list != '=')); list++) {
    if (*list == '(' && !depth) opening = list;
    depth += (*list == '(') - (*list == ')');
    if (*list == ')' && !depth && list[1 + strspn(list + 1, " ")] != '%')
      text_join(&names, ", ", name_before(line, opening).s);
  }
  return names;
}

// In a declaration such as "std::vector<double> a(n), b(n);" or "Grid u(n);". Else NULL.
static const char *end_of_type(const char *line) {
  const char *name = strchr(line, '('), *first = line + strspn(line, " \t");
  if (!name || !strchr(line, ';') || !strncmp(first, "return", strlen("return")) ||
      strstr(line, "new "))
    return NULL;
  while (name > first && is_of_name(name[-1])) name--;
  const char *end = name;
  while (end > first && end[-1] == ' ') end--;
  return end < name && end > first && (is_of_name(end[-1]) || end[-1] == '>') ? end : NULL;
}

Text names_allocated_by(const char *line) {
  const char *call = strcasestr(line, "allocate"), *sign = strchr(line, '='),
             *list = call ? call + strlen("allocate") + strspn(call + strlen("allocate"), " ") : "";
  if (*list == '(' && (!sign || sign > list)) return fortran_names(line, list + 1);
  if ((call = strstr(line, "posix_memalign")) && strchr(call, ','))
    return name_before(line, strchr(call, ','));
  if (!strncmp(line, "for", 3) && !is_of_name(line[3]) && (call = strstr(line, "++) ")))
    return names_allocated_by(call + 4);
  if (strchr(line, ';') != strrchr(line, ';')) return (Text){""}; // which statement is it?
  static const char *const methods[] = {".resize(", ".reserve(", ".assign(", ".push_back("};
  for (int i = 0; i < COUNT_OF(methods); i++)
    if ((call = strstr(line, methods[i]))) return name_before(line, call);
  const char *type_end = sign ? NULL : end_of_type(line);
  Text names = {""};
  int depth = 0;
  for (const char *at = type_end ? type_end : line; *at; at++) {
    bool assigns = *at == '=' && at[1] != '=' && (at == line || !strchr("=!<>+-*/", at[-1]));
    if (!depth && (type_end ? *at == '(' : assigns))
      text_join(&names, ", ", name_before(line, at).s);
    depth += (*at == '(') - (*at == ')');
  }
  return names;
}
