// The part of the doctor's report that tells which GPUs a job uses, and how busy they were.
#include "tui/commands/doctor/report.h"

#include "engine/snapshot/gpu_use.h"

#include <math.h>

static Text load_of(const GpuView *gpu) {
  if (!isnan(gpu->mean_busy))
    return text("It was busy %s of the %s watched, counting all work on it.",
                percent_text(gpu->mean_busy).s, seconds_text(gpu->seconds).s);
  return text("How busy it was is not known%s.", gpu->mig ? ", because MIG splits it" : "");
}

static void print_gpu(const Snapshot *snapshot, int number) {
  const GpuView *gpu = &snapshot->gpus[number];
  GpuShare share = gpu_share(snapshot, number);
  Text users = text("%d process%s it%s", share.processes, share.processes > 1 ? "es use" : " uses",
                    share.through_mps ? " through MPS" : "");
  if (!isnan(share.bytes)) text_add(&users, ", with %s of its memory", bytes_text(share.bytes).s);
  int others = gpu->processes - share.processes - share.strays;
  if (others > 0) text_add(&users, ", beside %d other%s", others, plural(others));
  print_wrapped(stdout, text("GPU %d", number).s, "%s at %s. %s. %s", gpu->name, gpu->bus_id,
                users.s, load_of(gpu).s);
}

void report_print_gpus(const Diagnosis *diagnosis) {
  if (!diagnosis->gpu_hosts) return;
  putchar('\n');
  if (diagnosis->host_count == 1) {
    IdSet numbers = target_gpus(diagnosis->snapshot);
    IDSET_EACH (number, &numbers) print_gpu(diagnosis->snapshot, number);
    return;
  }
  for (int i = 0; i < diagnosis->gpu_lines.count; i++)
    print_wrapped(stdout, i ? "" : "GPUs", "%s", diagnosis->gpu_lines.lines[i].s);
  int more = diagnosis->gpu_hosts - diagnosis->gpu_lines.count;
  if (more > 0)
    print_wrapped(stdout, "", "It uses GPUs on %d more host%s, which --format json lists.", more,
                  plural(more));
}
