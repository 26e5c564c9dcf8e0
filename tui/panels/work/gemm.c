// The anatomy of a gemm: who computes which part of C, the five loops, and where the time goes.
#include "tui/panels/work/anatomy.h"

#include "engine/workloads/gemm/gemm.h"

#include <math.h>

enum { LOOPS_WIDTH = 54 };

static const GemmPlan *plan_of(const Snapshot *snapshot) {
  return &((const GemmFacts *)snapshot->facts)->plan;
}

static int height(const Scene *scene, int width, int room) {
  (void)scene, (void)width, (void)room;
  return ALL_ROWS;
}

static void draw_fit(Area area, int y, const char *what, double bytes, int copies,
                     const char *cache, int64_t cache_bytes) {
  int x = draw(area, 19, y, ROLE_TEXT, "%-8s %8s%s", what, bytes_text(bytes).s,
               copies > 1 ? text("×%d", copies).s : "") +
          1;
  bytes *= MAX(copies, 1); // other groups keep theirs in the same cache
  if (!cache_bytes)
    draw(area, x, y, ROLE_DIM, "for %s", cache);
  else
    draw(area, x, y, bytes <= (double)cache_bytes ? ROLE_LOCAL : ROLE_SHARED, "%s %s %s",
         bytes <= (double)cache_bytes ? "fits" : "over", cache, bytes_text((double)cache_bytes).s);
}

static void draw_loops(const Scene *scene, Area area) {
  static const char *const names[LOOP_COUNT] = {"JC", "PC", "IC", "JR", "IR"};
  const GemmPlan *plan = plan_of(scene->snapshot);
  const Cpu *cpu = machine_cpu(scene->machine, scene->snapshot->threads[0].cpu);
  if (!cpu) cpu = scene->machine->cpus;
  bool ours = settings_is_default(&scene->snapshot->asked, KNOB_IMPL);
  const int64_t steps[LOOP_COUNT] = {plan->nc, plan->kc, plan->mc, plan->nr, plan->mr};
  draw(area, 0, 0, ROLE_DIM, "loop ways  step    %s", ours ? "what it keeps in which cache" : "");
  for (int loop = 0; loop < LOOP_COUNT; loop++) {
    draw(area, 0, loop + 1, ROLE_TITLE, "%s", names[loop]);
    draw_right(area, 9, loop + 1, plan->ways[loop] > 1 ? ROLE_FIGURE : ROLE_DIM, "%d",
               plan->ways[loop]);
    draw(area, 11, loop + 1, ROLE_TEXT, "%c %s", "nkmnm"[loop],
         ours ? text("%lld", (long long)steps[loop]).s : "");
  }
  if (!ours) {
    draw(area, 19, 1, ROLE_DIM, "Only code tuned uses these blocks.");
    return;
  }
  double word = settings_is_default(&scene->snapshot->asked, KNOB_TYPE) ? 8 : 4;
  double depth_bytes = word * fmin((double)plan->kc, ceil((double)plan->k / plan->ways[LOOP_PC]));
  draw_fit(area, 1 + LOOP_PC, plan->pack_b ? "packed B" : "plain B",
           depth_bytes * fmin((double)plan->nc, ceil((double)plan->n / plan->ways[LOOP_JC])),
           plan->panels_in_llc, cpu->llc_bytes > cpu->l2_bytes ? "L3" : "L2", cpu->llc_bytes);
  draw_fit(area, 1 + LOOP_IC, plan->pack_a ? "packed A" : "plain A",
           depth_bytes * fmin((double)plan->mc, ceil((double)plan->m / plan->ways[LOOP_IC])),
           plan->blocks_in_l2, "L2", cpu->l2_bytes);
  draw_fit(area, 1 + LOOP_JR, "B sliver", depth_bytes * (double)plan->nr, 1, "L1", cpu->l1_bytes);
  draw(area, 19, 1 + LOOP_IR, ROLE_TEXT, "C tile   %8s",
       text("%lld×%lld", (long long)plan->mr, (long long)plan->nr).s);
  draw(area, 37, 1 + LOOP_IR, ROLE_DIM, "in registers");
}

static void draw_figures(const Scene *scene, Area area) {
  const Snapshot *snapshot = scene->snapshot;
  bool roomy = area.height >= 16;
  draw_loops(scene, area);
  int y = 1 + LOOP_COUNT + roomy;
  if (snapshot->source == SOURCE_MEASURED) {
    static const Activity parts[] = {ACTIVITY_COMPUTE, ACTIVITY_PACK_A, ACTIVITY_PACK_B,
                                     ACTIVITY_BARRIER};
    y += roomy +
         draw_time_split(snapshot, parts, COUNT_OF(parts),
                         area_part(area, 0, y, LOOPS_WIDTH - 1, roomy ? COUNT_OF(parts) : 1));
    int x = draw(area, 0, y, ROLE_FIGURE, "%s", percent_text(share_of_peak(snapshot)).s);
    draw(area, x, y, ROLE_TEXT, " of the measured peak%s",
         isnan(share_of_peak(snapshot))
             ? ""
             : text(", %s GFLOP/s", figure_text(snapshot->peak_gflops).s).s);
    y += 1 + roomy;
  }
  draw_lower_if_room(scene, area,
                     y + draw_wrapped_from(area, y, ROLE_DIM, plan_of(snapshot)->reason.s));
}

static void draw_gemm(const Scene *scene, Area area) {
  const GemmFacts *facts = facts_of(scene->snapshot, &gemm_facts);
  if (!facts || !facts->plan.m || !scene->snapshot->thread_count) {
    draw(area, 0, 0, ROLE_DIM, "This view shows gemm while it runs.");
    return;
  }
  const GemmPlan *plan = &facts->plan;
  int width = MAX(area.width - LOOPS_WIDTH - 2, 0), rows = area.height - 1;
  // A character is twice as high as it is wide. A thin matrix keeps enough room to be seen.
  double aspect = 2.0 * (double)plan->n / (double)plan->m;
  int shown_width = (int)fmin(width, fmax(rows * aspect, 12)),
      shown_rows = (int)fmin(rows, fmax(width / aspect, 3));
  if (width) {
    // With PC ways, each group computes all of a sum of its own; the picture is of the first.
    Text title = plan->ways[LOOP_PC] > 1
                     ? text("C, sum 1 of %d", plan->ways[LOOP_PC])
                     : text("C %lld×%lld", (long long)plan->m, (long long)plan->n);
    draw(area_part(area, 0, 0, width, 1), 0, 0, ROLE_DIM, "%s%s", title.s,
         width >= 26 ? ", by thread" : "");
    draw_owners(facts->owners, area_part(area, 0, 1, shown_width, shown_rows));
  }
  draw_figures(scene, area_part(area, MIN(width, MAX(shown_width, 26)) + (width ? 2 : 0), 0,
                                area.width, area.height));
}

const Panel gemm_panel = {"gemm", height, draw_gemm};

static int height_on_gpu(const Scene *scene, int width, int room) {
  const Snapshot *snapshot = scene->snapshot;
  (void)width, (void)room;
  return snapshot->offload.device.tensor_cores &&
         settings_is(&snapshot->resolved, KNOB_TYPE, "f64") &&
         settings_is(&snapshot->resolved, KNOB_IMPL, "tuned");
}

static void draw_on_gpu(const Scene *scene, Area area) {
  if (height_on_gpu(scene, 0, 0)) draw(area, 0, 0, ROLE_DIM, "The kernel runs on tensor cores.");
}

const Panel gemm_gpu_panel = {"", height_on_gpu, draw_on_gpu};
