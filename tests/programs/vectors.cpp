// A std::vector fills itself, deep inside the library's headers.
#include "tests/programs/truth.h"

#include <vector>

namespace grid {

template <typename Real> struct Field {
  std::vector<Real> values;
  __attribute__((noinline)) void relax(Real factor) {
#pragma omp parallel for schedule(static)
    for (size_t i = 0; i < values.size(); i++) values[i] = factor * values[i] + 1; // line: relax
  }
};

} // namespace grid

int main() { // NOLINT(bugprone-exception-escape)
  grid::Field<double> field;
  field.values.resize(16 << 20); // line: resize
  while (seconds_on(CLOCK_PROCESS_CPUTIME_ID) < 3) field.relax(0.5);
}
