#include "engine/reasons/ranks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double outlying = 0.85, notable_mpi = 0.15, notable_imbalance = 0.1;
enum { MOST_NAMED = 4 };

static void add_up(Snapshot *snapshot) {
  bool timed = rates_known(&snapshot->rates),
       adds_up = !settings_workload(&snapshot->asked)->metric->lower_is_better, all_timed = true;
  double most = 0, mean = 0;
  snapshot->rates = (Rates){0};
  snapshot->data_bytes = 0;
  for (const RankView *rank = snapshot->ranks; rank < snapshot->ranks + snapshot->rank_count;
       rank++) {
    snapshot->rates.gbs += rank->rates.gbs;
    snapshot->rates.gflops += rank->rates.gflops;
    snapshot->rates.own += adds_up ? rank->rates.own : rank->rates.own / snapshot->rank_count;
    all_timed &= rates_known(&rank->rates);
    snapshot->rates.step_seconds = fmax(snapshot->rates.step_seconds, rank->rates.step_seconds);
    snapshot->rates.spread = fmax(snapshot->rates.spread, rank->rates.spread);
    snapshot->setup_seconds = fmax(snapshot->setup_seconds, rank->setup_seconds);
    snapshot->data_bytes += rank->bytes;
    most = fmax(most, rank->seconds[PART_COMPUTE]);
    mean += rank->seconds[PART_COMPUTE] / snapshot->rank_count;
  }
  if (!all_timed) snapshot->rates = unknown_rates;
  if (isnan(snapshot->ranks->rates.spread)) snapshot->rates.spread = NAN;
  snapshot->latest = timed ? snapshot->rates : unknown_rates;
  snapshot->imbalance = most / mean - 1;
}

// The median of the other ranks that have as many threads.
static Rates rates_of_peers(const Snapshot *snapshot, const RankView *rank) {
  Rates *peers = allocate(snapshot->rank_count, sizeof *peers);
  int count = 0;
  for (const RankView *peer = snapshot->ranks; peer < snapshot->ranks + snapshot->rank_count;
       peer++)
    if (peer != rank && peer->threads == rank->threads) peers[count++] = peer->rates;
  Rates median = rates_median(settings_workload(&snapshot->asked), peers, count);
  median.spread = 0; // it is not the noise of a measurement
  free(peers);
  return median;
}

// Each has the same work, so a slow one is slow for a reason of its own.
static Text name_outliers(Snapshot *snapshot) {
  const Workload *workload = settings_workload(&snapshot->asked);
  Text named = {""};
  int count = 0, compared = 0;
  double least = INFINITY, most = 0;
  for (RankView *rank = snapshot->ranks; rank < snapshot->ranks + snapshot->rank_count; rank++) {
    Rates peers = rates_of_peers(snapshot, rank);
    double share = rates_speedup(workload, &rank->rates, &peers);
    compared += !isnan(share);
    least = fmin(least, headline_rate(workload, &rank->rates));
    most = fmax(most, headline_rate(workload, &rank->rates));
    rank->outlier = share < fmin(outlying, 1 - rates_noise(&rank->rates, &peers));
    if (rank->outlier && count++ < MOST_NAMED)
      text_join(&named, ", ",
                text("rank %d on %.30s (%s)", (int)(rank - snapshot->ranks), rank->host,
                     percent_text(share).s)
                    .s);
  }
  snapshot->explanation.fault = count;
  if (count)
    return text("%d of %d ranks fall%s below the median rate of the others: %s%s.", count,
                snapshot->rank_count, count > 1 ? "" : "s", named.s,
                count > MOST_NAMED ? ", ..." : "");
  return text("%s: each of the %d ranks reaches %s to %s %s.",
              compared ? "No outlier"
                       : "No two ranks have the same number of threads, so they are not compared",
              snapshot->rank_count, figure_text(least).s, figure_text(most).s,
              headline_unit(workload));
}

static double mpi_share(const Snapshot *snapshot) {
  return ranks_mean_seconds(snapshot, PART_MPI) / snapshot->rates.step_seconds;
}

static Text tell_of_exchange(const Snapshot *snapshot) {
  double mpi = mpi_share(snapshot);
  Text why =
      text("The %d ranks spend %s of their time in MPI", snapshot->rank_count, percent_text(mpi).s);
  if (!(mpi >= notable_mpi))
    text_add(&why, "%s.", *snapshot->ranks->gpu ? "" : ", so computation limits the rate");
  else if (snapshot->imbalance >= notable_imbalance)
    text_add(&why,
             ", partly waiting for the slowest rank, which computes for %s longer than the mean.",
             percent_text(snapshot->imbalance).s);
  else
    text_add(&why, ". The work is balanced, so that time is the cost of %s.",
             snapshot->demand.exchange);
  return why;
}

static void note_shared_gpu(Snapshot *snapshot) {
  const RankView *end = snapshot->ranks + snapshot->rank_count;
  for (const RankView *rank = snapshot->ranks; rank < end && *rank->gpu_bus_id; rank++) {
    int sharers = 0;
    for (const RankView *other = rank; other < end; other++)
      sharers += !strcmp(other->host, rank->host) && !strcmp(other->gpu_bus_id, rank->gpu_bus_id);
    if (sharers == 1) continue;
    notes_add(&snapshot->notes,
              text("%d ranks on %s share the GPU at %s.", sharers, rank->host, rank->gpu_bus_id));
    return;
  }
}

void explain_ranks(Snapshot *snapshot, const Findings *placement) {
  Explanation own = snapshot->explanation, *explanation = &snapshot->explanation;
  add_up(snapshot);
  snapshot->delivery.gbs = NAN;              // rank 0's would pass for all that its memory delivers
  snapshot->prediction = unknown_prediction; // and its GPU's ceilings for those of the job
  findings_free(&snapshot->findings);
  for (int i = 0; i < placement->count; i++) findings_add(&snapshot->findings, &placement->list[i]);
  if (snapshot->phase != PHASE_RUNNING || !rates_known(&snapshot->rates)) return;
  *explanation = (Explanation){0};
  explanation->why =
      snapshot->demand.exchange ? tell_of_exchange(snapshot) : name_outliers(snapshot);
  for (const Finding *finding = placement->list; finding < placement->list + placement->count;
       finding++) {
    if (!finding->fault) continue;
    // Rank 0 would take its fellows for other people's work.
    snapshot->notes.count = 0;
    notes_add(&snapshot->notes, explanation->why);
    *explanation = (Explanation){finding->evidence, text("%s.", finding->remedy.s), .fault = true};
    return;
  }
  note_shared_gpu(snapshot);
  if (*snapshot->ranks->gpu && !own.fault && !explanation->fault &&
      !(mpi_share(snapshot) >= notable_mpi)) {
    own.why = text("%s On rank 0: %s", explanation->why.s, own.why.s);
    *explanation = own;
  }
  if (own.fault) notes_add(&snapshot->notes, text("On rank 0: %s", own.why.s));
}
