// Lays the chains, follows them, and checks where they lead.
#include "engine/workloads/latency/latency.h"

#include <stdlib.h>

typedef struct {
  Region *region;
  int64_t lines;
  int threads;
  Link *places; // where each position is on its chain
  atomic_bool astray;
} Chains;

static Link *link_at(const Chains *chains, int64_t line) {
  return (Link *)chains->region->data + line;
}

static Range chain_of(const Chains *chains, int position) {
  return range_part(chains->lines, 1, position, chains->threads);
}

// A congruential generator visits every number below a power of two before it repeats, in an order
// that no prefetcher follows. Those beyond the chain are passed over.
static int64_t line_after(Range chain, int64_t line) {
  uint64_t length = (uint64_t)range_length(chain), mask = UINT64_MAX >> __builtin_clzll(length - 1),
           at = (uint64_t)(line - chain.begin);
  do at = (at * 6364136223846793005U + 1442695040888963407U) & mask;
  while (at >= length);
  return chain.begin + (int64_t)at;
}

void chain_lay(Link *links, Range chain, Range lines) {
  for (int64_t line = MAX(lines.begin, chain.begin); line < MIN(lines.end, chain.end); line++)
    links[line].next = &links[line_after(chain, line)];
}

const Link *chain_follow(const Link *link) {
  for (int load = 0; load < CHAIN_LOADS; load++) link = link->next;
  return link;
}

static void fill(void *state, Range lines) {
  const Chains *chains = state;
  for (int position = 0; position < chains->threads; position++)
    chain_lay(link_at(chains, 0), chain_of(chains, position), lines);
}

static bool prepare(Lab *lab, void *state) {
  Chains *chains = state;
  const Plan *plan = lab->plan;
  *chains = (Chains){.lines = plan->demand.size,
                     .threads = plan->threads,
                     .places = allocate(plan->threads, sizeof(Link))};
  if (!lab_has_room(lab, plan->demand.footprint) ||
      !(chains->region = lab_array(lab, plan->arrays->name, chains->lines * CACHE_LINE)))
    return false;
  for (int position = 0; position < plan->threads; position++)
    chains->places[position].next = link_at(chains, chain_of(chains, position).begin);
  return lab_fill(lab, lab_loop_shape(lab, 1, MIB / 4), chains->lines, fill, chains);
}

static void step(Worker *worker, void *state) {
  Chains *chains = state;
  Link *place = &chains->places[worker->position];
  place->next = chain_follow(place->next);
  if (!worker->tracing) return;
  region_visit(chains->region, worker, range_scaled(chain_of(chains, worker->position), CACHE_LINE),
               1);
  worker_did(worker, CHAIN_LOADS);
}

static void step_and_check(Worker *worker, void *state) {
  Chains *chains = state;
  Range chain = chain_of(chains, worker->position);
  int64_t line = chains->places[worker->position].next - link_at(chains, 0);
  for (int load = 0; load < CHAIN_LOADS; load++) line = line_after(chain, line);
  step(worker, chains);
  if (chains->places[worker->position].next != link_at(chains, line)) chains->astray = true;
}

static bool verify(Lab *lab, void *state) {
  Chains *chains = state;
  return team_run(lab->team, step_and_check, chains) &&
         (!chains->astray || fail(&lab->error, "a chain of loads did not end where it should"));
}

static void release(void *state) {
  Chains *chains = state;
  region_free(chains->region);
  free(chains->places);
}

const Executor latency_executor = {.state_size = sizeof(Chains),
                                   .prepare = prepare,
                                   .step = step,
                                   .verify = verify,
                                   .release = release};
