// One thread has filled an array that many use, so all its pages lie on that thread's NUMA node.
#include "engine/reasons/program/program.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

static const double least_bytes = 8.0 * MIB, least_share = 0.05, most_local = 0.75;

static double largest_page_share(const Machine *machine, const ProgramArray *array) {
  double largest = NAN;
  for (int node = 0; node < machine->node_count; node++)
    largest = fmax(largest, array->page_share[node]);
  return largest;
}

static bool is_balanced(const Case *job) {
  for (int i = 0; i < job->snapshot->thread_count; i++)
    if (job->snapshot->threads[i].pages_moved) return true;
  return false;
}

static bool is_filled_serially(const Case *job, const ProgramArray *array) {
  const ProgramView *program = job->snapshot->program;
  int users = program->decoded ? array->user_threads : program->team;
  if (array->view.bytes < least_bytes * array->processes || users < 2 * array->processes ||
      array->share < least_share || (program->decoded && array->samples < SAMPLES_FOR_A_PART))
    return false;
  // A memory policy may have put its pages right. NUMA balancing does so only in time, and at a
  // cost.
  bool spread = nodes_in_use(job->machine, program) > array->processes;
  if (spread && !is_balanced(job) &&
      (array->local > most_local ||
       (array->processes == 1 && largest_page_share(job->machine, array) < 0.9)))
    return false;
  if (array->first_touch_threads) return array->first_touch_threads <= array->processes;
  return spread && (program->decoded ? array->local <= most_local
                                     : largest_page_share(job->machine, array) >=
                                           0.9); // its pages tell what was not seen
}

static Text evidence_of(const Case *job, const ProgramArray *array, bool is_remote, int others) {
  const CodePlace *touch = &array->first_touched;
  Text evidence = array_text(array);
  if (!*array->view.name || strchr(array->view.name, ' ')) // a description, not a variable
    *evidence.s = (char)toupper((unsigned char)*evidence.s);
  if (array->first_touch_threads)
    text_add(&evidence, " was filled by one thread%s%s",
             array->processes > 1 ? " of each rank" : "",
             touch->at ? text(" at %.50s", touch->at).s : in_place(touch).s);
  else
    text_add(&evidence, " is all on one NUMA node");
  if (job->snapshot->program->decoded)
    text_add(&evidence, " and is used by %d threads", array->user_threads);
  if (is_remote)
    text_add(&evidence, ": %s of its accesses are remote", percent_text(1 - array->local).s);
  text_add(&evidence, ".");
  if (others) text_add(&evidence, " The same holds for %d more array%s.", others, plural(others));
  return evidence;
}

static Text remedy_for(const Case *job, const ProgramArray *array) {
  Language language = language_at(job->snapshot->program, &array->first_touched);
  if (array->shared)
    return text(
        "Every thread uses all of it, so a parallel fill would not make it local. Spread its "
        "pages evenly: start the program with numactl --interleave=all");
  Text remedy = parallelism_of(job) == BY_OPENMP
                    ? text("Fill it in a loop with %s, divided as in the loops that use it",
                           parallel_loop(language, "schedule(static)").s)
                    : text("Let each thread fill the part that it will use");
  if (language == LANGUAGE_CXX)
    text_add(&remedy, ". A std::vector fills itself on one thread, but new double[n] does not");
  text_add(&remedy, ". Until then, numactl --interleave=all spreads the load");
  return remedy;
}

void rule_serial_first_touch(const Case *job) {
  const ProgramView *program = job->snapshot->program;
  const ProgramArray *worst = NULL;
  int count = 0, nodes = nodes_in_use(job->machine, program);
  double share = 0;
  for (const ProgramArray *array = program->arrays; array < program->arrays + program->array_count;
       array++) {
    if (!is_filled_serially(job, array)) continue;
    if (!count++) worst = array;
    share = fmax(share, array->share);
  }
  if (!worst) return;
  bool is_remote = worst->local <= most_local;
  Finding finding = {
      RULE_SERIAL_FIRST_TOUCH, is_remote, .evidence = evidence_of(job, worst, is_remote, count - 1),
      .cause = text(
          "A page is placed on the NUMA node of the thread that first writes to it (first touch). "
          "%s",
          is_balanced(job) && !is_remote
              ? "NUMA balancing has since moved the pages, which takes time and page faults."
          : nodes > worst->processes ? "So one NUMA node's memory must serve all the threads."
                                     : "That costs nothing here, where the threads share one NUMA "
                                       "node. It will cost time on a machine where they do not."),
      .remedy = remedy_for(job, worst)};
  // At worst its loops are bound by memory, and have that of one node in place of all.
  double parallel = program->efficiency - program->serial_share / program->team;
  report_loss(job, finding,
              is_remote ? parallel * share * (1 - fmin((double)worst->processes / nodes, 0.5)) : 0);
}
