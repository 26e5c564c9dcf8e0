#include "tui/commands/output.h"

#include "tui/panels/panel.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAP_ROWS = 26, PROGRESS_WIDTH = 60 };

void print_json(json_t *value) { json_write(stdout, value); }

void print_progress(const char *line) {
  if (isatty(STDERR_FILENO)) fprintf(stderr, "%-*s\r", PROGRESS_WIDTH, line);
}

void print_canvas(const Request *request, Canvas *canvas) {
  const char *terminal = getenv("TERM");
  bool coloured = isatty(STDOUT_FILENO) && terminal && strstr(terminal, "256color");
  canvas_print(canvas, coloured ? &request->theme : NULL, stdout);
  canvas_free(canvas);
}

void print_machine(const Machine *machine) {
  print_line(stdout, "%s%s · %s", machine->modelled ? "MODEL of " : "", machine->name,
             machine_summary(machine).s);
  if (machine->modelled && machine->profile && *machine->profile->source)
    print_line(stdout, "from figures %s", machine->profile->source);
}

void print_knobs(const Settings *settings, unsigned omitted) {
  Text line = {""};
  for (KnobId knob = 0; knob < KNOB_COUNT; knob++) {
    bool unused = (knob == KNOB_SEED && !settings_is(settings, KNOB_PIN, "random")) ||
                  (knob == KNOB_BLAS && !settings_is(settings, KNOB_IMPL, "blas")) ||
                  (!(omitted & 1U << KNOB_GPU) && knob_is_idle(settings, knob));
    if (omitted >> knob & 1 || unused ||
        (!(omitted & 1U << KNOB_WORKLOAD) && !knob_applies(knob, settings_workload(settings))))
      continue;
    const char *value = settings_get(settings, knob);
    Text item = knob == KNOB_WORKLOAD ? text("%s", value) : text("%s %s", knobs[knob].name, value);
    if (line.s[0] && text_width(line.s) + text_width(item.s) + 3 > PAGE_WIDTH) {
      print_line(stdout, "%s", line.s);
      line.s[0] = '\0';
    }
    text_join(&line, " · ", item.s);
  }
  print_line(stdout, "%s", line.s);
}

void print_gemm(const Snapshot *snapshot) {
  const GemmPlan *plan = &snapshot->gemm.plan;
  if (!plan->m) return;
  print_line(stdout, "ways %s (JC PC IC JR IR). %s", settings_get(&snapshot->resolved, KNOB_WAYS),
             plan->reason.s);
  if (settings_is_default(&snapshot->resolved, KNOB_IMPL))
    print_line(stdout, "blocks %s (MC KC NC) round a %dx%d tile; A is %s, and B %s.",
               settings_get(&snapshot->resolved, KNOB_BLOCKS), (int)plan->mr, (int)plan->nr,
               plan->pack_a ? "packed" : "read in place",
               plan->pack_b ? "packed" : "read in place");
}

void print_map(const Request *request, const Machine *machine, const Snapshot *snapshot) {
  Scene scene = {machine, snapshot, .cpu = -1, .watching = snapshot->phase == PHASE_WATCHING};
  int rows = map_panel.height(
      &scene, PAGE_WIDTH, CLAMP(machine->cpu_count / 2, 5 * MIN(machine->node_count, 4), MAP_ROWS));
  Canvas canvas = canvas_create(PAGE_WIDTH, rows);
  map_panel.draw(&scene, canvas_area(&canvas));
  print_canvas(request, &canvas);
}

void print_ceilings(const Snapshot *snapshot) {
  const Prediction *model = &snapshot->prediction;
  if (*model->lacking)
    printf("No modelled rate: the profile has no figure for %s.\n\n", model->lacking);
  if (!model->count) return;
  print_line(stdout,
             "Ceilings by the model, in %s:", headline_unit(settings_workload(&snapshot->asked)));
  for (int i = 0; i < model->count; i++)
    print_line(stdout, "%8s  %s", figure_text(model->ceilings[i].rate).s, model->ceilings[i].name);
  putchar('\n');
}

void print_explanation(const Snapshot *snapshot) {
  const Explanation *explanation = &snapshot->explanation;
  print_line(stdout, "WHY  %s", explanation->why.s);
  if (explanation->advice.s[0])
    print_line(stdout, "TRY  %s", explanation_advice(explanation, true).s);
  for (int i = 0; i < snapshot->notes.count; i++)
    print_line(stdout, "NOTE %s", snapshot->notes.lines[i].s);
}
