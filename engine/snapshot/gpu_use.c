#include "engine/snapshot/gpu_use.h"

#include <math.h>
#include <string.h>

// A context without any data takes some hundreds of MiB.
static const double largest_bare_context = GIB;

int gpu_number(const Snapshot *snapshot, const char *bus_id) {
  for (int i = 0; i < snapshot->gpu_count; i++)
    if (!strcmp(snapshot->gpus[i].bus_id, bus_id)) return i;
  return -1;
}

bool gpu_use_is_stray(const ProcessView *process, const GpuUse *use) {
  EACH_GPU_USE (other, process)
    if (use->bytes < largest_bare_context && other->bytes > 2 * use->bytes) return true;
  return false;
}

IdSet process_gpus(const Snapshot *snapshot, const ProcessView *process) {
  IdSet numbers = {0};
  EACH_GPU_USE (use, process) {
    int number = gpu_number(snapshot, use->bus_id);
    if (number >= 0 && !gpu_use_is_stray(process, use)) idset_add(&numbers, number);
  }
  return numbers;
}

IdSet target_gpus(const Snapshot *snapshot) {
  IdSet numbers = {0};
  EACH_PROCESS (process, snapshot) {
    if (!process->target || !process->gpu_count) continue;
    IdSet own = process_gpus(snapshot, process);
    idset_unite(&numbers, &own);
  }
  return numbers;
}

IdSet process_gpu_nodes(const Machine *machine, const Snapshot *snapshot,
                        const ProcessView *process) {
  if (!process->gpu_count) return process->gpu_nodes;
  IdSet numbers = process_gpus(snapshot, process), nodes = {0};
  IDSET_EACH (number, &numbers) {
    if (snapshot->gpus[number].node < 0) return (IdSet){0};
    idset_add(&nodes, machine->nodes[snapshot->gpus[number].node].id);
  }
  return nodes;
}

GpuShare gpu_share(const Snapshot *snapshot, int number) {
  GpuShare share = {0};
  EACH_PROCESS (process, snapshot)
    EACH_GPU_USE (use, process) {
      if (!process->target || gpu_number(snapshot, use->bus_id) != number) continue;
      bool stray = gpu_use_is_stray(process, use);
      share.strays += stray;
      share.processes += !stray;
      share.bytes += stray ? 0 : use->bytes;
      share.through_mps |= use->through_mps;
    }
  return share;
}

Text gpu_summary(const Snapshot *snapshot) {
  IdSet numbers = target_gpus(snapshot);
  int count = idset_count(&numbers);
  if (!count) return (Text){""};
  double least = 1, most = 0;
  bool known = true;
  IDSET_EACH (number, &numbers) {
    known &= !isnan(snapshot->gpus[number].mean_busy);
    least = fmin(least, snapshot->gpus[number].mean_busy);
    most = fmax(most, snapshot->gpus[number].mean_busy);
  }
  Text summary = text("It uses GPU%s %s", plural(count), idset_text(&numbers, 40).s),
       busy = percent_text(least);
  if (strcmp(busy.s, percent_text(most).s) != 0) text_add(&busy, " to %s", percent_text(most).s);
  if (known)
    text_add(&summary, " (%s busy on average, counting all work on %s)", busy.s,
             count > 1 ? "them" : "it");
  text_add(&summary, ".");
  return summary;
}
