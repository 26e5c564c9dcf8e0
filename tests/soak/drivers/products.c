// products ORDER: each OpenMP thread multiplies matrices of its own with the BLAS, and prints a
// line for each product.
#include <stdio.h>
#include <stdlib.h>

void dgemm_(const char *transpose_a, const char *transpose_b, const int *m, const int *n,
            const int *k, const double *alpha, const double *a, const int *lda, const double *b,
            const int *ldb, const double *beta, double *c, const int *ldc);

int main(int count, char **arguments) {
  const int order = count == 2 ? atoi(arguments[1]) : 0;
  if (order <= 0) return 2;
  const size_t cells = (size_t)order * (size_t)order;
#pragma omp parallel
  {
    const double one = 1, zero = 0;
    double *factor = malloc(cells * sizeof *factor), *product = malloc(cells * sizeof *product);
    if (!factor || !product) abort();
    for (size_t i = 0; i < cells; i++) factor[i] = (double)(i % 7);
    do {
      dgemm_("N", "N", &order, &order, &order, &one, factor, &order, factor, &order, &zero, product,
             &order);
    } while (puts(".") >= 0 && !fflush(stdout));
    free(factor);
    free(product);
  }
  return 1;
}
