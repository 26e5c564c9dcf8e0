// Declares the routines of triad.f90 as a kernel. Build both into one library:
//
//   gfortran -O3 -march=native -shared -fPIC -I PREFIX/include triad.f90 kernel.c -o triad.so
#include <numawhy/kernel.h>

void triad_fill(void *const *array, int64_t begin, int64_t end);
void triad_step(void *const *array, int64_t begin, int64_t end);
bool triad_check(void *const *array, int64_t count, int64_t steps);

const NumawhyKernel numawhy_kernel = {
    .abi = 1,
    .name = "Fortran triad",
    .arrays = {{"a", sizeof(double)}, {"b", sizeof(double)}, {"c", sizeof(double)}},
    .bytes = 24,
    .flops = 2,
    .fill = triad_fill,
    .step = triad_step,
    .check = triad_check,
};
