// For the linker's --wrap, in tests of thousands of trials. Under a sanitizer each reading of
// /proc/self/smaps is dear.
#include <math.h>

double unknown_huge_share(const void *begin) __asm__("__wrap_huge_share_at");
double unknown_huge_share(__attribute__((unused)) const void *begin) { return NAN; }
