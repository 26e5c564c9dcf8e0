// The program gives memory back and takes it again, and the kernel must clear each page anew.
#include "engine/reasons/program/program.h"

#include "engine/launch/launch.h"
#include "engine/launch/launchers.h"

#include <math.h>
#include <stdlib.h>

// Each page must fault once. A fault takes the kernel this long at the very most, even in a guest.
static const double least_faults_a_page = 3, longest_fault_seconds = 10e-6, least_share = 0.05;

// Only for a program that was started on its own: a launcher may not pass the variables on.
static void add_line(const Case *job, Finding *finding) {
  const ProcessView *process = working_process(job);
  if (!process || !process->program || job->snapshot->program->processes > 1 ||
      launcher_of(process->environment) || parent_of(job->snapshot, process))
    return;
  Launch launch = {.program = process->program};
  launch_keep_freed_memory(&launch, job->snapshot->program->repeated_by_workers);
  launch_restate(&launch, process->environment, process->environment);
  char *line = launch_line(&launch);
  finding->fix = text_intern(line);
  finding->lacks_arguments = process->has_arguments;
  free(line);
  launch_free(&launch);
}

void rule_page_faults(const Case *job) {
  static const char *const reuses[] = {
      [LANGUAGE_UNKNOWN] = "Allocate those arrays once, and use them again",
      [LANGUAGE_C] = "Call malloc once, before the loop, and use the arrays again",
      [LANGUAGE_CXX] = "Keep those arrays or vectors between iterations, and use them again",
      [LANGUAGE_FORTRAN] =
          "Allocate those arrays once (in a module, or with save), and use them again"};
  const ProgramView *program = job->snapshot->program;
  double pages = program->peak_bytes / (double)job->machine->page_bytes,
         repeated = fmin(program->page_faults - pages, 1.5 * program->repeated_faults),
         thread_seconds = program->team * program->wall_seconds;
  ThreadTime mean = program_mean_time(program);
  double share = fmin(mean.kernel * repeated / program->page_faults,
                      longest_fault_seconds * repeated / thread_seconds);
  if (!(program->page_faults >= least_faults_a_page * pages) || !(share >= least_share * mean.work))
    return;
  const CodePlace *place = &program->repeated_place;
  Finding finding = {
      RULE_PAGE_FAULTS,
      .evidence = text(
          "%s of the work is done in the Linux kernel, with %s page faults for only %s of memory.",
          percent_text(mean.kernel / mean.work).s, count_text((int64_t)program->page_faults).s,
          bytes_text(program->peak_bytes).s),
      .cause = text("Memory is freed and allocated again and again%s%s. Each time, Linux takes the "
                    "pages back and must fill new ones with zeros.",
                    place->function ? ", mostly" : "", in_place(place).s),
      .remedy = text("%s. Or let malloc keep freed memory, by setting " MALLOC_TRIM
                     " and " MALLOC_MAP " to " MALLOC_KEPT_BYTES,
                     reuses[language_at(program, place)])};
  if (program->repeated_by_workers) text_add(&finding.remedy, ", and " MALLOC_ARENAS " to 1");
  add_line(job, &finding);
  // While one thread is in the kernel, the others may be waiting for it.
  report_loss(job, finding, share * most_kernel_time(program) / mean.kernel);
}
