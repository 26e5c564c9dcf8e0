// The part of the doctor's report that tells which GPUs a job uses, and how busy they were.
#include "tui/commands/doctor_report.h"

#include "engine/snapshot/gpu_use.h"
#include "engine/snapshot/snapshot_fields.h"

#include <math.h>

enum { MOST_HOSTS_LISTED = 8 };

json_t *json_of_gpu_uses(const Snapshot *snapshot, const ProcessView *process) {
  bool asked = false;
  for (int i = 0; i < snapshot->gpu_count; i++) asked |= snapshot->gpus[i].processes >= 0;
  if (!process->gpu_count && (!asked || snapshot->gaps & GAP_GPUS)) return json_null();
  json_t *list = json_array();
  EACH_GPU_USE (use, process) {
    json_t *entry = fields_write_in(&(Document){IN_RESULT}, gpu_use_fields, use);
    json_object_set_new(entry, "gpu", json_of_id(gpu_number(snapshot, use->bus_id)));
    json_object_set_new(entry, "stray", json_boolean(gpu_use_is_stray(process, use)));
    json_array_append_new(list, entry);
  }
  return list;
}

static json_t *json_of_gpu(const Machine *machine, const GpuView *gpu, int number) {
  return json_pack("{so si so so so so so so so so sb}", "host", json_of_text(machine->name), "gpu",
                   number, "bus_id", json_of_text(gpu->bus_id), "name", json_of_text(gpu->name),
                   "node", json_of_id(gpu->node < 0 ? -1 : machine->nodes[gpu->node].id), "bytes",
                   json_of_whole(gpu->bytes), "used_bytes", json_of_whole(gpu->used_bytes), "busy",
                   json_of_number(gpu->mean_busy), "seconds", json_of_number(gpu->seconds),
                   "processes", json_of_id(gpu->processes), "mig", gpu->mig);
}

void report_add_gpus(Report *report, const Machine *machine, const Snapshot *snapshot) {
  for (int i = 0; report->request->format == FORMAT_JSON && i < snapshot->gpu_count; i++)
    json_array_append_new(report->gpus, json_of_gpu(machine, &snapshot->gpus[i], i));
  Text summary = gpu_summary(snapshot);
  if (*summary.s && report->gpu_hosts++ < MOST_HOSTS_LISTED)
    notes_add(&report->gpu_lines, text("On %s, i%s", machine->name, summary.s + 1));
}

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

void report_print_gpus(const Report *report) {
  if (!report->gpu_hosts) return;
  putchar('\n');
  if (report->host_count == 1) {
    IdSet numbers = target_gpus(report->snapshot);
    IDSET_EACH (number, &numbers) print_gpu(report->snapshot, number);
    return;
  }
  for (int i = 0; i < report->gpu_lines.count; i++)
    print_wrapped(stdout, i ? "" : "GPUs", "%s", report->gpu_lines.lines[i].s);
  int more = report->gpu_hosts - MOST_HOSTS_LISTED;
  if (more > 0)
    print_wrapped(stdout, "", "It uses GPUs on %d more host%s, which --format json lists.", more,
                  plural(more));
}
