// The verdict on a program: its largest loss, what curing that would gain, and how.
#include "engine/reasons/program/program.h"

#include <math.h>

// A fault of placement comes first, unless the program loses more than this in another way.
static const double gain_of_a_fault = 1.5;
static const double acceptable_efficiency = 0.8; // by POP

typedef struct {
  Text what, cure;
  double gain; // 0 if it is not known
  double weight;
} Loss;

static void consider(Loss *largest, Loss loss) {
  if (loss.weight > largest->weight) *largest = loss;
}

static const bool keeps_threads_waiting[RULE_COUNT] = {[RULE_CPU_QUOTA] = true,
                                                       [RULE_SHARED_CPU] = true,
                                                       [RULE_OVERSUBSCRIBED] = true,
                                                       [RULE_ISOLATED_CPUS] = true,
                                                       [RULE_OTHER_LOAD] = true};

static Loss loss_by(const Finding *finding, const ThreadTime *mean) {
  Loss loss = {finding->evidence, text("%s.", finding->remedy.s), finding->gain, finding->gain};
  if (finding->fix)
    loss.cure =
        text("%s. The command is under %s, below.", finding->remedy.s, rule_names[finding->rule]);
  if (finding->rule >= FIRST_PROGRAM_RULE) return loss;
  bool takes_cpus = keeps_threads_waiting[finding->rule];
  if (takes_cpus && mean->waiting >= NOTABLE_LOSS) loss.gain = 1 / (1 - fmin(mean->waiting, 0.999));
  loss.weight = fmax(loss.gain, finding->fault ? gain_of_a_fault : 0);
  return loss;
}

static double time_all_asleep(const ProgramView *program) {
  double share = program->idle_share;
  for (int i = 0; i < program->thread_count; i++) share = fmin(share, program->threads[i].asleep);
  return share;
}

// These are no findings, since a healthy program may have to communicate or to wait.
static void consider_waits(Loss *largest, const ProgramView *program, const ThreadTime *mean) {
  double idle = time_all_asleep(program), notable = 1 - acceptable_efficiency;
  if (mean->mpi >= notable && largest->weight == 0)
    consider(
        largest,
        (Loss){text("The ranks spend %s of the run in MPI.", percent_text(mean->mpi).s),
               text("Send fewer and larger messages, overlap them with computation, or give each "
                    "rank more of the work. Waiting for a slower rank counts as time in MPI too."),
               1 / (1 - mean->mpi), 1 / (1 - mean->mpi)});
  if (idle >= notable)
    consider(largest, (Loss){text("For %s of the run all the threads sleep.", percent_text(idle).s),
                             text("Find what they wait for: a launcher, files, the network, a GPU "
                                  "or a timer. More cores will not help with that."),
                             1 / (1 - fmin(idle, 0.999)),
                             1 / (1 - idle / 2)}); // rather what has a known cure
  if (mean->waiting >= notable)
    consider(
        largest,
        (Loss){text("The threads wait for a CPU for %s of the run.", percent_text(mean->waiting).s),
               text("Run fewer threads, or run them on CPUs that no other work uses."),
               1 / (1 - mean->waiting), 1 / (1 - mean->waiting) - 0.01});
}

static Text without_loss(const ProgramView *program) {
  return program->team > 1
             ? text("%s: the %d threads work for %s of the run.",
                    program->efficiency >= acceptable_efficiency ? "No large loss was found"
                                                                 : "No single loss dominates",
                    program->team, percent_text(program->efficiency).s)
             : text("No large loss was found: one thread works for %s of the run.",
                    percent_text(program->efficiency).s);
}

static Text cure_by_bound(const ProgramView *program) {
  static const char *const cures[] = {
      [BOUND_UNKNOWN] = "do less work in",
      [BOUND_MEMORY] = "use more NUMA nodes, or move fewer bytes in",
      [BOUND_LATENCY] = "use more cores, or improve the data locality of",
      [BOUND_COMPUTE] = "use more cores, or do less arithmetic in"};
  const Hotspot *hotspot = program->hotspots;
  while (hotspot < program->hotspots + program->hotspot_count && program->bound &&
         hotspot->bound != program->bound)
    hotspot++;
  if (hotspot == program->hotspots + program->hotspot_count || !hotspot->place.function)
    return (Text){""};
  return text("To go faster, %s %s.", cures[program->bound], place_text(&hotspot->place).s);
}

// Amdahl's law, with the time in which all sleep as fixed too.
static Text scaling_text(const ProgramView *program) {
  if (!(program->team > 1) || isnan(program->serial_share)) return (Text){""};
  double fixed = fmin(program->serial_share + time_all_asleep(program), 1);
  if (fixed < 0.02)
    return text("Less than 2%% of the run is serial, so Amdahl's law sets no limit that the "
                "samples can show.");
  double asleep = time_all_asleep(program);
  return text("%s Amdahl's law, twice the cores could make it at most %s, and any number of cores "
              "at most %s.",
              asleep < 0.02
                  ? "By"
                  : text("All threads sleep for %s of the run. Counting that as serial time, by",
                         percent_text(asleep).s)
                        .s,
              gain_text(2 / (1 + fixed)).s, gain_text(1 / fixed).s);
}

void sum_up(const Case *job, ProgramView *program) {
  ThreadTime mean = program_mean_time(program);
  Loss largest = {0};
  for (int i = 0; i < job->findings->count; i++)
    consider(&largest, loss_by(&job->findings->list[i], &mean));
  if (program_can_be_judged(program)) consider_waits(&largest, program, &mean);
  program->scaling = scaling_text(program);
  program->verdict = largest.what;
  program->cure = largest.cure;
  program->gain = largest.gain > 1 ? largest.gain : NAN;
  if (largest.weight > 0) return;
  program->verdict = program_can_be_judged(program) ? without_loss(program)
                     : !program->sampler
                         ? text("There is no verdict: the program could not be sampled.")
                         : text("There is no verdict: too little of the program was sampled.");
  if (program_can_be_judged(program)) program->cure = cure_by_bound(program);
}
