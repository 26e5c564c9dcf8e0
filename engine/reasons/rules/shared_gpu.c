// All of a job's ranks work on one GPU, while others that are the job's to use are idle.
#include "engine/reasons/rules/rule.h"

#include "engine/launch/launchers.h"
#include "engine/reasons/rules/gpu_choice.h"
#include "engine/snapshot/gpu_use.h"

#include <math.h>
#include <string.h>

// From this load on, the ranks wait for each other's turns on the card.
static const double crowded_load = 0.75;

#define EACH_GPU_USER(process, job)                                                                \
  EACH_PROCESS (process, (job)->snapshot)                                                          \
    if ((process)->target && (process)->gpu_count)

static bool are_two_ranks(const ProcessView *a, const ProcessView *b) {
  return launcher_of(a->environment) && launcher_of(b->environment) &&
         process_rank(a) != process_rank(b);
}

// As the workers of torchrun or of a process pool are. A program and its helper are not.
static bool are_copies(const ProcessView *a, const ProcessView *b) {
  return a != b && a->parent == b->parent && !strcmp(a->name, b->name);
}

static Text cause_of(const GpuChoice *choice, const char *worker) {
  if (choice->hidden)
    return text(VISIBLE_GPUS " hides the job's other GPUs from every %s.", worker);
  if (!choice->took_first) return text("Every %s asks for the same GPU.", worker);
  return text("Every %s chooses the same GPU. CUDA takes the first one that it sees, unless the "
              "program asks for another.",
              worker);
}

static Text remedy_for(const ProcessView *process, bool ranks, const GpuChoice *choice) {
  const char *give = choice->hidden  ? "Stop setting one GPU for the whole job, and give"
                     : choice->named ? "Give"
                                     : "If the idle GPUs are yours to use, give";
  const char *variable = ranks ? launcher_of(process->environment)->local_rank : NULL;
  if (!variable)
    return text("%s each process its own GPU, with cudaSetDevice or " VISIBLE_GPUS, give);
  return text(
      "%s each rank a GPU by its number on the node (%s), with cudaSetDevice or " VISIBLE_GPUS,
      give, variable);
}

void rule_shared_gpu(const Case *job) {
  const Snapshot *snapshot = job->snapshot;
  IdSet cards = target_gpus(snapshot);
  if (idset_count(&cards) != 1) return;
  int used = idset_next(&cards, -1);
  const GpuView *gpu = &snapshot->gpus[used];
  GpuShare share = gpu_share(snapshot, used);
  // MPS and MIG are ways to share a card on purpose.
  if (share.through_mps || gpu->mig || isnan(gpu->mean_busy)) return;
  const ProcessView *first = NULL;
  bool ranks = false, copies = false;
  GpuChoice choice = {0};
  EACH_GPU_USER (process, job) {
    GpuChoice own = gpu_choice(snapshot, process, used);
    if (!first) first = process, choice = own;
    idset_intersect(&choice.idle, &own.idle);
    ranks |= are_two_ranks(first, process);
    EACH_GPU_USER (other, job) copies |= are_copies(process, other);
  }
  int idle = idset_count(&choice.idle);
  if (!idle || !(ranks || copies)) return;
  const char *worker = ranks ? "rank" : "process";
  Finding finding = {
      .rule = RULE_SHARED_GPU,
      // The card's load proves something only if no one else adds to it.
      .fault = ranks && choice.named && gpu->mean_busy >= crowded_load &&
               gpu->processes == share.processes,
      .evidence = text("%d processes work on GPU %d, which was busy %s of the time, while GPU%s %s "
                       "%s idle.",
                       share.processes, used, percent_text(gpu->mean_busy).s, plural(idle),
                       idset_text(&choice.idle, 40).s, idle > 1 ? "were" : "was"),
      .cause = cause_of(&choice, worker),
      .remedy = remedy_for(first, ranks, &choice),
      .measures = ranks ? MEASURE_SPREAD_GPUS : 0};
  EACH_GPU_USER (process, job) report(job, &finding, process);
}
