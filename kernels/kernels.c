#include "kernels/kernels.h"

extern const Kernels avx512_f64, avx512_f32, avx2_f64, avx2_f32, portable_f64, portable_f32;
extern const Kernels neon_f64, neon_f32, plain_f64, plain_f32;

const Kernels *kernels_for(Isa isa, Type type) {
  static const Kernels *const tables[ISA_COUNT][TYPE_COUNT] = {
#ifdef __x86_64__
      [ISA_AVX512] = {&avx512_f64, &avx512_f32},
      [ISA_AVX2] = {&avx2_f64, &avx2_f32},
#endif
#ifdef __aarch64__
      [ISA_NEON] = {&neon_f64, &neon_f32},
#endif
      [ISA_PORTABLE] = {&portable_f64, &portable_f32},
  };
  return tables[isa][type];
}

const Kernels *kernels_plain(Type type) { return type == TYPE_F64 ? &plain_f64 : &plain_f32; }

bool isa_runs_here(Isa isa) {
#ifdef __x86_64__
  if (isa == ISA_AVX512) return __builtin_cpu_supports("avx512f") && isa_runs_here(ISA_AVX2);
  if (isa == ISA_AVX2) return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#endif
  return kernels_for(isa, TYPE_F64);
}

int32_t fetch_leads[FETCH_KINDS][FETCH_RUNS];

// Intel's cores draw a sixth more from several pages at once than from one after another. There,
// the runs of the next four pages are asked for from each page in turn. Zen 3 reads doubles a sixth
// faster with a short lead, but needs the long one for numbers that take longer to use. Older Zens
// are assumed to be like it.
__attribute__((constructor)) static void choose_leads(void) {
  enum { LONG_LEAD = 6144, SHORT_LEAD = 512 };
  enum { PAGE = 4096, PAGES = FETCH_RUNS * FETCH_RUN_BYTES / PAGE };
  bool in_turn = false, is_early_zen = false;
#ifdef __x86_64__
  __builtin_cpu_init();
  in_turn = __builtin_cpu_is("intel");
  is_early_zen = __builtin_cpu_is("amd") && !__builtin_cpu_supports("avx512f");
#endif
  for (int run = 0; run < FETCH_RUNS; run++) {
    int lead =
        in_turn ? (PAGES + run % PAGES) * PAGE + (run / PAGES - run) * FETCH_RUN_BYTES : LONG_LEAD;
    fetch_leads[FETCH_NARROW][run] = lead;
    fetch_leads[FETCH_DOUBLES][run] = is_early_zen ? SHORT_LEAD : lead;
  }
}
