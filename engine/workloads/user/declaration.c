#include "engine/workloads/user/declaration.h"

#include "engine/snapshot/snapshot.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

_Static_assert((int)NUMAWHY_MOST_ARRAYS <= (int)MOST_ARRAYS, "a plan must hold a kernel's arrays");

enum { LARGEST_ELEMENT = GIB };
// Of bytes or flops, for each byte of an element. A loop may go over its data many times, but more
// than this is the count of a whole step.
static const double most_counted = 1e6;

static bool check_name(const char *what, const char *name, Error *error) {
  if (!name || !*name) return fail(error, "%s has no name", what);
  if (strnlen(name, LONGEST_ARRAY_NAME + 1) > LONGEST_ARRAY_NAME)
    return fail(error, "the name of %s is longer than the limit of %d bytes", what,
                LONGEST_ARRAY_NAME);
  return true;
}

static bool check_array(const NumawhyKernel *kernel, int index, Error *error) {
  const NumawhyArray *array = &kernel->arrays[index];
  if (!check_name(text("arrays[%d]", index).s, array->name, error)) return false;
  if (array->bytes < 1 || array->bytes > LARGEST_ELEMENT)
    return fail(error, "an element of the array '%s' has %zd bytes; expected 1 byte to %s",
                array->name, (ssize_t)array->bytes, bytes_text(LARGEST_ELEMENT).s);
  for (int other = 0; other < index; other++)
    if (!strcmp(kernel->arrays[other].name, array->name))
      return fail(error, "two arrays are named '%s'", array->name);
  return true;
}

static int count_arrays(const NumawhyKernel *kernel) {
  int count = NUMAWHY_MOST_ARRAYS;
  while (count && !kernel->arrays[count - 1].name && !kernel->arrays[count - 1].bytes) count--;
  return count;
}

static bool check_kernel(const NumawhyKernel *kernel, Error *error) {
  if (!check_name("numawhy_kernel", kernel->name, error)) return false;
  if (!count_arrays(kernel)) return fail(error, "numawhy_kernel has no arrays");
  double most = 0;
  for (int i = 0; i < count_arrays(kernel); i++) {
    if (!check_array(kernel, i, error)) return false;
    most += most_counted * (double)kernel->arrays[i].bytes;
  }
  bool sane_bytes = kernel->bytes >= 1 / most_counted && kernel->bytes <= most,
       sane_flops =
           kernel->flops == 0 || (kernel->flops >= 1 / most_counted && kernel->flops <= most);
  if (!sane_bytes)
    return fail(error,
                ".bytes is %g; expected the bytes that step() moves for one element: more than 0, "
                "and up to %g",
                kernel->bytes, most);
  if (!sane_flops)
    return fail(error,
                ".flops is %g; expected the flops that step() does for one element: from 0 to %g",
                kernel->flops, most);
  if (!kernel->fill || !kernel->step)
    return fail(error, "numawhy_kernel has no .%s function", kernel->step ? "fill" : "step");
  return true;
}

static bool copy_declaration(void *library, NumawhyKernel *kernel, Error *error) {
  const NumawhyKernel *declared = dlsym(library, "numawhy_kernel");
  if (!declared)
    return fail(error, "it does not define numawhy_kernel, or that is static; 'numawhy kernel "
                       "--template' prints an example, and docs/kernel.md has one in Fortran");
  Dl_info where;
  const ElfW(Sym) *symbol = NULL;
  dladdr1(declared, &where, (void **)&symbol, RTLD_DL_SYMENT);
  bool is_data = symbol && ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT &&
                 symbol->st_size >= sizeof declared->abi;
  if (is_data && declared->abi != NUMAWHY_ABI)
    return fail(error, "its .abi is %d, and this numawhy runs kernels with .abi = %d",
                declared->abi, NUMAWHY_ABI);
  if (!is_data || symbol->st_size < offsetof(NumawhyKernel, single_precision))
    return fail(error, "its numawhy_kernel is not the NumawhyKernel of <numawhy/kernel.h>");
  memcpy(kernel, declared, MIN(symbol->st_size, sizeof *kernel)); // the later members are optional
  return true;
}

int declaration_read(void *library, NumawhyKernel *kernel, Error *error) {
  return copy_declaration(library, kernel, error) && check_kernel(kernel, error)
             ? count_arrays(kernel)
             : 0;
}
