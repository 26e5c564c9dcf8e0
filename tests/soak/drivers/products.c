// Each OpenMP thread multiplies matrices of its own with the BLAS, and prints a line for each
// product.
#include <stdio.h>
#include <stdlib.h>

enum { ORDER = 400, CELLS = ORDER * ORDER };

void dgemm_(const char *transpose_a, const char *transpose_b, const int *m, const int *n,
            const int *k, const double *alpha, const double *a, const int *lda, const double *b,
            const int *ldb, const double *beta, double *c, const int *ldc);

int main(void) {
#pragma omp parallel
  {
    const int order = ORDER;
    const double one = 1, zero = 0;
    double *factor = malloc(CELLS * sizeof *factor), *product = malloc(CELLS * sizeof *product);
    if (!factor || !product) abort();
    for (int i = 0; i < CELLS; i++) factor[i] = i % 7;
    do {
      dgemm_("N", "N", &order, &order, &order, &one, factor, &order, factor, &order, &zero, product,
             &order);
    } while (puts(".") >= 0 && !fflush(stdout));
    free(factor);
    free(product);
  }
  return 1;
}
