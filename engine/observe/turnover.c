#include "engine/observe/turnover.h"

#include <math.h>
#include <stdlib.h>

// A thread's start is known to 10 ms, and its counters lag by as much. So only one that has lived
// for much longer has shares of its own.
static const double slack_seconds = 0.02, telling_seconds = 0.15;
// The threads that were caught may leave this much unexplained: of the short-lived work, or of all.
static const double most_missed = 0.3, negligible_share = 0.1;
static const double kept_from_last_look = 0.6;

enum { FIRST_JUDGED_LOOK = 3, LAST_AWAITED_LOOK = 8, RECENT_LOOKS = 3, MOST_MISSES = 5 };

struct JobTurnover {
  int job;
  double cpu_seconds[2];                 // in all, at the last two looks
  int eager[RECENT_LOOKS];               // how many threads wanted a CPU at the last looks
  double ran, wanted;                    // seconds, of the young among those; the past fades
  double missed_seconds, judged_seconds; // of CPU time: in those misses; in all other looks
  bool harmless;                         // the last miss was of work that had room
  int last_cramped;                      // the last look that found its threads hindered or crowded
  int misses, last_miss;                 // looks that missed its work, since one caught it
};

typedef struct {
  const ThreadReading *life;
  ThreadView *view;
} Young;

// One job at one look. Seconds are of CPU time.
typedef struct {
  double all_seconds;      // since its processes began
  double followed_seconds; // in the window, by threads that were there before it,
  double old_seconds;      // and by those that were there for two
  int old_busy, young_count;
  Young *young;        // those that want a CPU, the oldest first
  double light_cpus;   // in use by young threads that mostly sleep
  double idle_seconds; // of the CPUs in its masks
  bool hindered;       // some of its threads have narrower masks than others, or it is throttled
  IdSet young_cpus, masks, young_masks;
} Sample;

static double wanted_seconds(const ThreadReading *life) {
  return life->run_seconds + life->wait_seconds;
}

static bool is_eager(const ThreadReading *life) {
  return life->stat.state == 'R' && !isnan(life->wait_seconds) &&
         (life->sleepless || wanted_seconds(life) + slack_seconds >= BUSY_DEMAND * life->age);
}

static int compare_ages(const void *left, const void *right) {
  double a = ((const Young *)left)->life->age, b = ((const Young *)right)->life->age;
  return (a < b) - (a > b);
}

static void sample_young(Sample *sample, const ThreadReading *life, ThreadView *view) {
  idset_unite(&sample->young_masks, &view->allowed);
  if (is_eager(life)) {
    sample->young[sample->young_count++] = (Young){life, view};
    idset_add(&sample->young_cpus, view->cpu);
  } else if (life->age >= telling_seconds && wanted_seconds(life) < BUSY_DEMAND * life->age) {
    sample->light_cpus += life->run_seconds / life->age;
  }
}

static Sample sample_job(int job, const Reading *reading, const Interval *interval,
                         Snapshot *snapshot) {
  Sample sample = {.young = reallocate(NULL, snapshot->thread_count, sizeof(Young))};
  double process_seconds = 0;
  for (int i = 0, process = -1; i < snapshot->thread_count; i++) {
    ThreadView *view = &snapshot->threads[i];
    const ThreadReading *life = &reading->threads[i];
    if (!life->stat.state || !process_of(snapshot, view)->target ||
        process_of(snapshot, view)->job != job)
      continue;
    // The process's thread that ran last has the latest figure.
    if (view->process != process) process_seconds = 0;
    process = view->process;
    sample.all_seconds += fmax(life->process_seconds - process_seconds, 0);
    process_seconds = fmax(life->process_seconds, process_seconds);
    sample.followed_seconds += interval->ran[i];
    sample.hindered |= process_of(snapshot, view)->throttled > 0 ||
                       (idset_count(&sample.masks) && !idset_equal(&sample.masks, &view->allowed));
    idset_unite(&sample.masks, &view->allowed);
    if (!isnan(view->demand)) {
      sample.old_seconds += interval->ran[i];
      sample.old_busy += view->demand >= BUSY_DEMAND;
    } else if (life->age > 0) {
      sample_young(&sample, life, view);
    }
  }
  IDSET_EACH (id, &sample.masks) sample.idle_seconds += interval->idle[id];
  qsort(sample.young, (size_t)sample.young_count, sizeof(Young), compare_ages);
  return sample;
}

// The share of their time in which the job's young threads run rather than wait, or NaN.
static double pool_lives(JobTurnover *job, const Sample *sample) {
  job->ran *= kept_from_last_look;
  job->wanted *= kept_from_last_look;
  for (const Young *young = sample->young; young < sample->young + sample->young_count; young++) {
    double weight = fmin(telling_seconds / young->life->age, 1); // or one old thread outweighs all
    job->ran += weight * young->life->run_seconds;
    job->wanted += weight * wanted_seconds(young->life);
  }
  return job->wanted > 0 ? job->ran / job->wanted : NAN;
}

// As many young threads are busy as the job has kept up lately. Returns the CPUs that they use.
static double judge_young(const JobTurnover *job, const Sample *sample, double running,
                          double young_cpus) {
  int usual = 0;
  for (int i = 0; i < RECENT_LOOKS; i++) usual = MAX(usual, job->eager[i]);
  // A parent and its new child are both runnable for a moment. Threads that really take turns wait.
  double taking_turns = round(fmax(idset_count(&sample->young_cpus), young_cpus) / running);
  double used = 0;
  for (int i = 0; i < MIN(sample->young_count, usual - sample->old_busy); i++) {
    const ThreadReading *life = sample->young[i].life;
    ThreadView *view = sample->young[i].view;
    bool telling = life->age >= telling_seconds;
    if (!telling && (isnan(taking_turns) || i >= taking_turns)) break;
    view->short_lived = true;
    view->running = telling ? fmin(life->run_seconds / life->age, 1) : running;
    view->waiting = telling && !life->sleepless
                        ? fmin(life->wait_seconds / life->age, 1 - view->running)
                        : 1 - view->running;
    view->demand = fmax(view->running + view->waiting, BUSY_DEMAND);
    used += view->running;
  }
  return used;
}

// Work that keeps about one CPU busy, while it could have had more, cannot be short of CPUs.
static bool has_room(const Turnover *turnover, JobTurnover *job, const Sample *sample, double used,
                     double window_seconds) {
  static const double serial_cpus = 1.25;
  int cpus = idset_count(&sample->masks);
  if (sample->hindered || cpus < 2 || sample->old_busy + sample->young_count > cpus)
    job->last_cramped = turnover->looks;
  return (!job->last_cramped || turnover->looks - job->last_cramped > MOST_MISSES) &&
         used <= serial_cpus * window_seconds &&
         sample->idle_seconds >= BUSY_DEMAND * window_seconds;
}

static Unfollowed follow_job(const Turnover *turnover, JobTurnover *job, const Sample *sample,
                             double window_seconds) {
  // A child's time drops out of the sum between its end and its parent's wait.
  double used = fmax(sample->all_seconds - fmax(job->cpu_seconds[0], job->cpu_seconds[1]), 0);
  // At first every thread is young, and those that are still there will soon be judged.
  double old_seconds =
      turnover->looks < FIRST_JUDGED_LOOK ? sample->followed_seconds : sample->old_seconds;
  double young_cpus = (used - old_seconds) / window_seconds;
  double running = pool_lives(job, sample), caught = sample->light_cpus;
  if (turnover->looks >= FIRST_JUDGED_LOOK) caught += judge_young(job, sample, running, young_cpus);

  double tolerated =
      fmax(NOTABLE_LOAD, fmax(most_missed * young_cpus, negligible_share * used / window_seconds));
  bool harmless = has_room(turnover, job, sample, used, window_seconds);
  if (young_cpus - caught > tolerated) {
    job->misses++;
    job->last_miss = turnover->looks;
    job->harmless = harmless;
    if (!harmless) job->missed_seconds += young_cpus * window_seconds;
  } else if (turnover->looks < FIRST_JUDGED_LOOK) {
    job->missed_seconds += used;
  } else {
    job->judged_seconds += used;
    if (young_cpus > tolerated) job->missed_seconds = job->misses = 0;
  }
  job->cpu_seconds[1] = job->cpu_seconds[0];
  job->cpu_seconds[0] = sample->all_seconds;
  job->eager[turnover->looks % RECENT_LOOKS] = sample->old_busy + sample->young_count;
  return (Unfollowed){fmax(used - sample->followed_seconds, 0),
                      idset_count(&sample->young_masks) ? sample->young_masks : sample->masks};
}

static JobTurnover *find_job(JobTurnover *jobs, int count, int number) {
  for (JobTurnover *job = jobs; job < jobs + count; job++)
    if (job->job == number) return job;
  return NULL;
}

// Most of what the job did was missed, and has ended: no later look can make up for it. This holds
// for about as many looks as were missed, so that the verdict gives it the right weight.
static bool has_escaped(const Turnover *turnover, const JobTurnover *job) {
  static const double notable_seconds = 0.5;
  int since = turnover->looks - job->last_miss;
  return job->missed_seconds > fmax(job->judged_seconds, notable_seconds) && since >= 2 &&
         since <= job->misses + 2;
}

// A look may miss by chance, so only several in a row leave a gap.
static void mark_missed(Turnover *turnover, Snapshot *snapshot) {
  bool awaited = false;
  for (ProcessView *process = snapshot->processes;
       process < snapshot->processes + snapshot->process_count; process++) {
    const JobTurnover *job = find_job(turnover->jobs, turnover->job_count, process->job);
    if (!process->target || !job || !job->misses) continue;
    bool missed = turnover->concluded
                      ? job->last_miss == turnover->looks && job->misses > MOST_MISSES
                      : job->last_miss >= turnover->looks - 1;
    if (missed && !turnover->concluded && turnover->looks < LAST_AWAITED_LOOK)
      awaited = true;
    else if (!job->harmless && (missed || has_escaped(turnover, job)))
      process->gaps |= GAP_SHORT_LIVED;
  }
  if (awaited) snapshot->progress = (double)turnover->looks / LAST_AWAITED_LOOK;
  turnover->concluded |= !awaited && turnover->looks >= FIRST_JUDGED_LOOK;
}

Unfollowed turnover_update(Turnover *turnover, const Reading *reading, const Interval *interval,
                           Snapshot *snapshot) {
  Unfollowed all = {0};
  JobTurnover *jobs = allocate(snapshot->process_count, sizeof *jobs);
  int count = 0;
  turnover->looks++;
  EACH_PROCESS (process, snapshot) {
    if (!process->target || find_job(jobs, count, process->job)) continue;
    Sample sample = sample_job(process->job, reading, interval, snapshot);
    const JobTurnover *known = find_job(turnover->jobs, turnover->job_count, process->job);
    jobs[count] =
        known ? *known : (JobTurnover){.job = process->job, .cpu_seconds = {sample.all_seconds}};
    Unfollowed own = follow_job(turnover, &jobs[count++], &sample, interval->seconds);
    free(sample.young);
    if (!(own.seconds > slack_seconds)) continue;
    all.seconds += own.seconds;
    idset_unite(&all.cpus, &own.cpus);
  }
  free(turnover->jobs);
  turnover->jobs = jobs;
  turnover->job_count = count;
  mark_missed(turnover, snapshot);
  return all;
}

void turnover_free(Turnover *turnover) {
  free(turnover->jobs);
  *turnover = (Turnover){0};
}
