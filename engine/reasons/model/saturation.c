// How the bandwidth of a NUMA node grows with the cores that draw on it:
//
//   B(n)^-q = a n^-q + b
//
// a and b make the curve pass through the rates of one core and of all. The larger q is, the
// sharper it bends; it is fitted to a third rate, near the knee.
#include "engine/reasons/model/model.h"

// Of published curves, Intel's have 2.5 to 5, and AMD's and Arm's more.
static const double usual_sharpness = 3.5, least_sharpness = 1, most_sharpness = 32;

double saturation_gbs(const Saturation *curve, double cores) {
  double q = curve->sharpness, hard = fmin(cores * curve->core_gbs, curve->node_gbs),
         a = (1 - pow(curve->node_gbs / curve->core_gbs, -q)) / (1 - pow(curve->cores, -q));
  bool bends = cores > 1 && cores < curve->cores && a > 0 && a < 1;
  return bends ? fmin(curve->core_gbs * pow(a * pow(cores, -q) + 1 - a, -1 / q), hard) : hard;
}

Saturation saturation_of(const Machine *machine, bool reads_only) {
  enum { HALVINGS = 12 };
  const Profile *p = machine->profile;
  IdSet all = machine_all_cpus(machine);
  Saturation curve = {p->core_gbs, p->node_gbs,
                      p->node_threads ? p->node_threads : machine_cores_in_a_domain(machine, &all),
                      usual_sharpness};
  double low = least_sharpness, high = most_sharpness;
  for (int i = 0; p->knee_threads && !isnan(p->knee_gbs) && i < HALVINGS; i++) {
    curve.sharpness = sqrt(low * high);
    *(saturation_gbs(&curve, p->knee_threads) < p->knee_gbs ? &low : &high) = curve.sharpness;
  }
  if (reads_only) {
    curve.core_gbs = either(p->core_read_gbs, p->core_gbs);
    curve.node_gbs = either(p->node_read_gbs, p->node_gbs);
  }
  return curve;
}
