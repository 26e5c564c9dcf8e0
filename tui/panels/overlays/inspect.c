// All that is known of the CPU or the thread under the cursor.
#include "tui/panels/panel.h"

#include <math.h>

enum { LABEL_WIDTH = 15, MOST_THREADS = 3 };

static int draw_line(Area area, int y, const char *label, Text value) {
  draw(area, 0, y, ROLE_DIM, "%s", label);
  return y + MAX(draw_wrapped(area_part(area, LABEL_WIDTH, y, area.width, area.height), ROLE_TEXT,
                              value.s),
                 1);
}

static Text sharers(const Machine *machine, const Cpu *cpu, Level level) {
  IdSet cpus = {0};
  for (const Cpu *other = machine->cpus; other < machine->cpus + machine->cpu_count; other++)
    if (other->group[level] == cpu->group[level]) idset_add(&cpus, other->id);
  return text("CPU%s %s", plural(idset_count(&cpus)), idset_text(&cpus, 40).s);
}

static int draw_cpu(const Scene *scene, Area area, const Cpu *cpu) {
  const Machine *machine = scene->machine;
  IdSet ours = snapshot_allocation(machine, scene->snapshot);
  const CpuView *load = &scene->snapshot->cpus[cpu - machine->cpus];
  draw(area, 0, 0, ROLE_TITLE, "CPU %d%s", cpu->id,
       idset_has(&ours, cpu->id) ? "" : ", not yours to use");
  int y = draw_line(area, 1, text("core %d", cpu->group[LEVEL_CORE]).s,
                    sharers(machine, cpu, LEVEL_CORE));
  if (cpu->llc_bytes)
    y = draw_line(area, y, "largest cache",
                  text("%s, shared by %s", bytes_text((double)cpu->llc_bytes).s,
                       sharers(machine, cpu, LEVEL_LLC).s));
  y = draw_line(
      area, y,
      cpu->node < 0 ? "no NUMA node" : text("NUMA node %d", machine->nodes[cpu->node].id).s,
      text("%s, in socket %d", sharers(machine, cpu, LEVEL_DOMAIN).s, cpu->group[LEVEL_PACKAGE]));
  if (isnan(load->busy)) return y;
  return draw_line(area, y, "load",
                   text("%s busy; other work takes %s, of which the hypervisor takes %s",
                        percent_text(load->busy).s, percent_text(load->other).s,
                        percent_text(load->stolen).s));
}

static int draw_thread(const Scene *scene, Area area, int y, int index) {
  const ThreadView *thread = &scene->snapshot->threads[index];
  const ProcessView *process = process_of(scene->snapshot, thread);
  int x = draw(area, 0, y, ROLE_TITLE, "Thread %d", index);
  if (thread->tid)
    draw(area, MAX(x + 1, LABEL_WIDTH), y, ROLE_DIM, "%s, tid %d of process %d", thread->name,
         thread->tid, process->pid);
  Text owner = process_owner(process, !process->ours);
  if (*owner.s) draw_line(area, ++y, "belongs to", owner);
  y = draw_line(area, y + 1, "affinity mask",
                text("%s%s", idset_text(&thread->allowed, 40).s,
                     isnan(thread->migrations)
                         ? ""
                         : text("; it has moved between CPUs %.0f times", thread->migrations).s));
  Text time = text("%s running, %s waiting for the CPU", percent_text(thread->running).s,
                   percent_text(thread->waiting).s);
  if (scene->watching) return draw_line(area, y, "time", time);
  if (!scene->machine->modelled)
    y = draw_line(area, y, "time",
                  text("%s; %s at barriers", time.s, percent_text(thread->barrier_share).s));
  Text work = text("%s%% of all the work, %s on local pages",
                   figure_text(100 * thread->work_share).s, percent_text(thread->local).s);
  if (thread->data_node >= 0)
    text_add(&work, "; most on NUMA node %d", scene->machine->nodes[thread->data_node].id);
  return draw_line(area, y, "work", work);
}

static int draw_details(const Scene *scene, Area area) {
  const Snapshot *snapshot = scene->snapshot;
  if (scene->view == VIEW_THREADS && scene->thread >= 0 && scene->thread < snapshot->thread_count) {
    const Cpu *cpu = machine_cpu(scene->machine, snapshot->threads[scene->thread].cpu);
    return draw_thread(scene, area, cpu ? draw_cpu(scene, area, cpu) + 1 : 0, scene->thread);
  }
  const Cpu *cpu = &scene->machine->cpus[MAX(scene->cpu, 0)];
  int y = draw_cpu(scene, area, cpu), found = 0;
  for (int i = 0; i < snapshot->thread_count; i++)
    if (snapshot->threads[i].cpu == cpu->id && found++ < MOST_THREADS)
      y = draw_thread(scene, area, y + 1, i);
  if (found > MOST_THREADS) draw(area, 0, y++, ROLE_SHARED, "and %d more", found - MOST_THREADS);
  return y;
}

static int height(const Scene *scene, int width, int room) {
  return draw_details(scene, (Area){.width = width, .height = room});
}
static void draw_inspect(const Scene *scene, Area area) { draw_details(scene, area); }

const Panel inspect_panel = {"Inspect", height, draw_inspect};
