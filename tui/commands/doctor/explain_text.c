// The page that explain prints: the verdict, the views of the program, and then the findings.
#include "tui/commands/doctor/report.h"

#include "tui/panels/panel.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PANEL_ROWS = 14, ARRAY_ROWS = 17 };

static Text subject_of(const Request *request, const Diagnosis *diagnosis) {
  const ProgramView *program = diagnosis->inside->program;
  EACH_PROCESS (process, diagnosis->inside)
    if (program->thread_count && process->pid == program->threads->pid)
      return text("%s", process_title(process));
  return text("%s", request->program ? basename(*request->program) : "the job");
}

static void print_heading(const Request *request, const Diagnosis *diagnosis) {
  const ProgramView *program = diagnosis->inside->program;
  Text facts = text("%s%s", program->attached && program->exit_status < 0 ? "sampled for " : "",
                    seconds_text(program->wall_seconds).s);
  if (program->processes > 1) text_add(&facts, " · %d processes", program->processes);
  if (diagnosis->host_count > 1) text_add(&facts, " on %d hosts", diagnosis->host_count);
  text_add(&facts, " · %s of CPU time · %s", seconds_text(program->cpu_seconds).s,
           bytes_text(program->peak_bytes).s);
  if (program->exit_status > 0) text_add(&facts, " · exit status %d", program->exit_status);
  print_line(stdout, "numawhy explain%s: %s%s%s",
             diagnosis->inquiry.subject == OF_RECORDINGS ? ", from a recording" : "",
             subject_of(request, diagnosis).s, program->sampler ? " · " : "",
             program->sampler ? facts.s : "");
}

static void print_verdict(const Request *request, const Diagnosis *diagnosis) {
  const ProgramView *program = diagnosis->inside->program;
  TextStream verdict;
  fputs(program->verdict.s, text_open(&verdict));
  if (program->gain > 1)
    fprintf(verdict.file, " Fixing that could make the run %s (an estimate).",
            gain_text(program->gain).s);
  putchar('\n');
  print_statement(request, ROLE_CHANGED, "VERDICT", ROLE_TITLE, text_close(&verdict));
  free(verdict.string);
  if (*program->cure.s) print_statement(request, ROLE_LOCAL, "TRY", ROLE_TEXT, program->cure.s);
}

static void print_section(const Request *request, const Diagnosis *diagnosis, const Panel *panel,
                          const char *title, int most_rows) {
  Scene scene = {diagnosis->machine, diagnosis->inside, .watching = true, .printed = true};
  Canvas canvas = canvas_create(PAGE_WIDTH, 1 + panel->height(&scene, PAGE_WIDTH, most_rows));
  Area area = canvas_area(&canvas);
  draw_rule(area_take_top(&area, 1), title);
  panel->draw(&scene, area);
  putchar('\n');
  print_canvas(request, &canvas);
}

static void print_method(const Diagnosis *diagnosis) {
  const ProgramView *program = diagnosis->inside->program;
  if (program->sampler)
    print_paragraph(stdout, text("All percentages are estimates from %s sample%s, taken by %s.",
                                 count_text(program->samples).s, plural(program->samples),
                                 program->sampler == SAMPLER_PERF ? "perf's software events"
                                                                  : "a preloaded library"));
  report_print_unseen(diagnosis, stdout);
}

void report_print_inside(const Request *request, const Diagnosis *diagnosis) {
  const ProgramView *program = diagnosis->inside->program;
  print_heading(request, diagnosis);
  print_verdict(request, diagnosis);
  if (!isnan(program->efficiency))
    print_section(request, diagnosis, &time_panel, "Where the threads' time goes", PANEL_ROWS);
  if (program->hotspot_count)
    print_section(request, diagnosis, &functions_panel, "Hot functions", PANEL_ROWS);
  if (program->array_count) print_section(request, diagnosis, &arrays_panel, "Arrays", ARRAY_ROWS);
  const Findings *findings = &diagnosis->findings;
  bool of_placement = false;
  for (int i = 0; i < findings->count; i++)
    of_placement |= findings->list[i].rule < FIRST_PROGRAM_RULE;
  if (of_placement) {
    putchar('\n');
    report_print_machine(diagnosis);
    print_map(request, diagnosis->machine, diagnosis->snapshot);
  }
  report_print_gpus(diagnosis);
  report_print_findings(request, diagnosis);
  putchar('\n');
  print_method(diagnosis);
}
