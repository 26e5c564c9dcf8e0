#include "tui/panels/map/spots.h"

#include "kernels/random.h"
#include "tui/panels/panel.h"

#include <math.h>

static const struct {
  wchar_t glyph;
  Role role;
  const char *meaning;
} kinds[SPOT_KIND_COUNT] = {
    [SPOT_NOT_OURS] = {L'x', ROLE_RULE, "not yours"},
    [SPOT_UNSEEN] = {L'?', ROLE_DIM, "not yet seen"},
    [SPOT_UNUSED] = {L'·', ROLE_DIM, "not used"},
    [SPOT_FREE] = {L'·', ROLE_DIM, "idle"},
    [SPOT_OTHER_WORK] = {L'o', ROLE_OTHER, "other work"},
    [SPOT_IN_MASK] = {L'□', ROLE_EARLIER, "in the mask"},
    [SPOT_CHOSEN] = {L'○', ROLE_FIGURE, "it runs here"},
    [SPOT_ASLEEP] = {L'◌', ROLE_DIM, "asleep"},
    [SPOT_UNPINNED] = {L'○', ROLE_MODEL, "unpinned (guess)"},
    [SPOT_THREAD] = {L'○', ROLE_PAGES, "busy thread"},
    [SPOT_LOCAL] = {L'●', ROLE_LOCAL, "local data"},
    [SPOT_MIXED] = {L'◐', ROLE_MIXED, "partly remote"},
    [SPOT_REMOTE] = {L'◆', ROLE_REMOTE, "remote data"},
    [SPOT_SHARED] = {L'!', ROLE_SHARED, "shared CPU"},
};

static SpotKind kind_of_thread(const Snapshot *snapshot, const ThreadView *thread) {
  if (snapshot->phase == PHASE_PAUSED || snapshot->phase == PHASE_FAILED) return SPOT_ASLEEP;
  if (*snapshot->offload.device.name && !(thread->running >= NOTABLE_LOAD)) return SPOT_ASLEEP;
  if (isnan(thread->local)) return SPOT_THREAD;
  return thread->local >= 0.85 ? SPOT_LOCAL : thread->local < 0.01 ? SPOT_REMOTE : SPOT_MIXED;
}

// The NUMA node with most of its data, unless the threads of its own have theirs all over.
static int main_source(const Machine *machine, const Snapshot *snapshot, const ThreadView *thread) {
  int home = machine_home(machine, thread->cpu);
  if (home < 0 || thread->data_node < 0 || thread->local >= 0.5) return thread->data_node;
  const double *row = snapshot->traffic + (ptrdiff_t)home * machine->node_count;
  double all = 0;
  for (int node = 0; node < machine->node_count; node++) all += row[node];
  return row[thread->data_node] >= 0.3 * all ? thread->data_node : -1;
}

static void light_up(const Machine *machine, const ProcessRow *process, Spot *spots) {
  IdSet mask = {0}, cpus = {0};
  if (process->mask) idset_parse(process->mask, &mask);
  if (process->cpus) idset_parse(process->cpus, &cpus);
  for (int i = 0; i < machine->cpu_count; i++) {
    if (idset_has(&cpus, machine->cpus[i].id))
      spots[i].kind = SPOT_CHOSEN;
    else if (idset_has(&mask, machine->cpus[i].id) && !(spots[i].other_load >= NOTABLE_LOAD))
      spots[i].kind = SPOT_IN_MASK;
  }
}

// The model takes them to be spread over the NUMA nodes. Within one, any core is as likely.
static void scatter_unpinned(const Machine *machine, const Snapshot *snapshot, Spot *spots) {
  const IdSet *mask = &snapshot->threads->allowed;
  if (!idset_count(mask) || !idset_within(mask, &machine->usable)) return; // as a file may have it
  IDSET_EACH (id, mask) spots[machine_cpu(machine, id) - machine->cpus].kind = SPOT_IN_MASK;
  CpuOrder order;
  pin_order(machine, PIN_NUMA, 0, &order);
  int domains = machine_groups_in(machine, mask, LEVEL_DOMAIN),
      rounds = machine_groups_in(machine, mask, LEVEL_CORE) / domains;
  for (int i = 0; i < MIN(snapshot->thread_count, order.count); i++) {
    int round = i / domains, domain = i % domains;
    if (round < rounds) round = (round + (int)random_below(1, domain, rounds)) % rounds;
    spots[machine_cpu(machine, order.ids[round * domains + domain]) - machine->cpus].kind =
        SPOT_UNPINNED;
  }
}

Spot *spots_of(const Scene *scene) {
  const Machine *machine = scene->machine;
  const Snapshot *snapshot = scene->snapshot;
  Spot *spots = allocate(machine->cpu_count, sizeof *spots);
  IdSet ours = snapshot_allocation(machine, snapshot);
  for (int i = 0; i < machine->cpu_count; i++) {
    double other = snapshot->cpus[i].other;
    SpotKind kind = !idset_has(&ours, machine->cpus[i].id) ? SPOT_NOT_OURS
                    : other >= NOTABLE_LOAD                ? SPOT_OTHER_WORK
                    : machine->sandboxed || (snapshot->phase == PHASE_WATCHING &&
                                             snapshot->progress < 1 && isnan(other))
                        ? SPOT_UNSEEN
                    : scene->printed && isnan(other) ? SPOT_UNUSED
                                                     : SPOT_FREE;
    spots[i] =
        (Spot){kind, .first_thread = -1, .data_node = -1, .other_load = other, .waiting = NAN};
  }
  for (int i = 0; i < snapshot->thread_count; i++) {
    const ThreadView *thread = &snapshot->threads[i];
    const Cpu *cpu = machine_cpu(machine, thread->cpu);
    // A job's sleeping threads have a last CPU too, but they are not in anyone's way.
    bool at_work =
        snapshot->phase != PHASE_WATCHING || thread->busy || thread->demand >= NOTABLE_LOAD / 2;
    if (!cpu || !at_work || !process_of(snapshot, thread)->target) continue;
    Spot *spot = &spots[cpu - machine->cpus];
    SpotKind kind = kind_of_thread(snapshot, thread);
    bool contested =
        spot->threads || (spot->other_load >= NOTABLE_LOAD && thread->waiting >= NOTABLE_LOAD / 2);
    if (kind != SPOT_ASLEEP || !spot->threads)
      spot->kind = contested && kind != SPOT_ASLEEP ? SPOT_SHARED : kind;
    if (!spot->threads++) spot->first_thread = i;
    spot->data_node = main_source(machine, snapshot, thread);
    spot->waiting = fmax(spot->waiting, thread->waiting);
  }
  if (snapshot->phase == PHASE_PLANNED && snapshot->thread_count && snapshot->threads->cpu < 0)
    scatter_unpinned(machine, snapshot, spots);
  if (scene_chosen_process(scene)) light_up(machine, scene_chosen_process(scene), spots);
  return spots;
}

Spot spots_fold(const Spot *spots, int count) {
  Spot worst = {.first_thread = -1, .data_node = -1, .other_load = NAN, .waiting = NAN};
  for (const Spot *spot = spots; spot < spots + count; spot++) {
    if (spot->kind > worst.kind) {
      worst.kind = spot->kind;
      worst.first_thread = spot->first_thread;
      worst.data_node = spot->data_node;
    }
    worst.threads += spot->threads;
    worst.other_load = fmax(worst.other_load, spot->other_load);
    worst.waiting = fmax(worst.waiting, spot->waiting);
  }
  return worst;
}

wchar_t spot_glyph(SpotKind kind) { return kinds[kind].glyph; }

Style spot_style(const Machine *machine, const Spot *spot) {
  if ((spot->kind == SPOT_LOCAL || spot->kind == SPOT_REMOTE) && spot->data_node >= 0 &&
      machine->node_count > 1)
    return node_style(spot->data_node);
  return spot->kind == SPOT_NOT_OURS && spot->other_load >= NOTABLE_LOAD ? ROLE_OTHER
                                                                         : kinds[spot->kind].role;
}

const char *spot_meaning(SpotKind kind) { return kinds[kind].meaning; }

int spot_draw_legend(Area area, int x, int y, SpotKind kind) {
  draw_glyph(area, x, y, kind == SPOT_LOCAL || kind == SPOT_REMOTE ? ROLE_TEXT : kinds[kind].role,
             kinds[kind].glyph);
  return draw(area, x + 2, y, ROLE_DIM, "%s", kinds[kind].meaning);
}
