// The search for the settings under which the user's program is fastest. How a run is made is the
// caller's affair, so a model can stand in for the program.
#pragma once

#include "engine/base/series.h"
#include "engine/plan/combinations.h"
#include "engine/studies/sighting.h"

#define LEAST_GAIN 1.03    // that is worth a change
#define SURE_GAIN 1.15     // in one run; a smaller one may well be chance
#define NEARLY_AS_FAST 1.1 // as the best

// What is worth trying, by the inside of the first run.
typedef struct {
  bool reallocates; // memory, so that its pages fault again and again
  bool uses_memory; // more than the caches hold, and may be held up by that
  bool is_crowded;  // its threads wait for CPUs
  bool spins, sleeps;
  bool workers_allocate;
} Hints;

typedef enum { WATCH_NOTHING, WATCH_THREADS, WATCH_INSIDE } Watch;

typedef struct {
  const Settings *settings;
  Watch watch;
  double limit; // the seconds after which it is stopped,
  double left;  // and those of the budget, which its preparation takes from too
} RunOrder;

typedef struct {
  enum { RUN_DONE, RUN_FAILED, RUN_STOPPED } end;
  Text trouble;                // of one that failed
  double seconds, cpu_seconds; // of the program
  double spent;                // with its preparation and its end
  double figure;               // that it has printed; NaN without a metric
  int status;
  int64_t lines;
  Text last_words; // its last line that has any
  Sighting seen;
  Hints hints;  // of WATCH_INSIDE,
  Text verdict; // and explain's
} RunResult;

// False ends the search.
typedef bool Runner(void *context, const RunOrder *order, RunResult *result);

typedef enum { FATE_TIMED, FATE_STOPPED, FATE_FAILED, FATE_NO_EFFECT } Fate;

// Of the runs that were timed.
typedef struct {
  int count;
  double *seconds, *measures; // the second are the printed figures, or else the times again
} Timings;

// Some settings, and how they have fared.
typedef struct {
  Settings settings;
  Shape shape;
  Fate fate;
  Text remark; // on that
  Effect effect;
  Sighting seen;
  double stopped_after;
  Timings searched, fresh; // the second from the runs that are to confirm the winner
} Candidate;

typedef struct {
  // The caller sets these.
  UserProgram *program;
  const Sweep *sweep; // its base has the knobs that are fixed. Without axes, the rest are searched
  double budget;      // seconds
  bool more_rounds;   // than the sweep's may be run, while a lead is in doubt
  const Metric *metric; // NULL for the wall time
  Runner *run;
  void *context;
  // After each run; or NULL.
  void (*tell)(void *context, const Candidate *candidate, const RunResult *run);

  int count;
  Candidate **list;  // in the order in which they were tried; the first is the command as given,
                     // with the fixed knobs
  Candidate *leader; // the fastest so far, which may be so by chance
  RunResult first;
  int runs, expected_runs;
  double spent;
  enum {
    TUNING_SEARCHING,
    TUNING_CONFIRMING,
    TUNING_COMPLETE,
    TUNING_INTERRUPTED,
    TUNING_GIVEN_FAILED
  } state;
  bool out_of_time;
  Notes notes;
} Tuning;

void tuning_search(Tuning *tuning);
// Lists what it would try if everything were worth trying and nothing made a difference.
void tuning_plan(Tuning *tuning);

// In search.c.
void tuning_try_what_may_help(Tuning *tuning);

// In candidates.c: making and running them.
void tuning_free(Tuning *tuning);
void timings_clear(Timings *timings);
// Adds it, unless one is there that comes to the same on this machine.
Candidate *tuning_candidate(Tuning *tuning, const Settings *settings);
bool candidate_is_untried(const Candidate *candidate);
// For one more setting. The end of the budget is kept for the fresh runs.
bool tuning_has_time(Tuning *tuning);
// The limit for a run that has lost after so many seconds. It is longer where the program's own
// figure counts, since the time then says little.
double tuning_patience(const Tuning *tuning, double seconds);
// False if the search is over, or the budget has no room for it.
bool candidate_run(Tuning *tuning, Candidate *candidate, Watch watch, double limit);

// In ranking.c. These are medians; NaN without a run.
double timings_seconds(const Timings *timings);
Statistics timings_measure(const Timings *timings);
// How many times as good as the others.
double timings_gain(const Tuning *tuning, const Timings *timings, const Timings *others);

// The fresh ones, if there are any.
const Timings *candidate_timings(const Candidate *candidate);
double candidate_seconds(const Candidate *candidate);
int candidate_runs(const Candidate *candidate);
// By fresh runs only if both have them, since the machine may have drifted. NaN unless both can
// win.
double candidate_gain(const Tuning *tuning, const Candidate *candidate, const Candidate *other);
// Its threads on one node. Unless they are known, as many as there are cores.
int candidate_size(const Tuning *tuning, const Candidate *candidate);
Candidate *tuning_fastest(const Tuning *tuning);
// That with the fewest threads of those that are nearly as fast as `best`, and have so many runs.
Candidate *tuning_smallest(const Tuning *tuning, Candidate *best, int least_runs);

typedef struct {
  Candidate *best; // the leader if its lead is clear, or else the command as given; or NULL
  Candidate *smallest;
  double lead, noise; // of the leader over the command as given, in fresh runs; or NaN
} TuningVerdict;

TuningVerdict tuning_verdict(const Tuning *tuning);

// In wording.c. "threads 4, pin cores (4 threads)"
Text candidate_label(const Tuning *tuning, const Candidate *candidate);
// The median: a time, or the program's own figure. The second adds the time to such a figure.
Text timings_text(const Tuning *tuning, const Timings *timings);
Text candidate_measure_text(const Tuning *tuning, const Candidate *candidate);
// The fastest setting, and how sure that is. There must be one.
Text tuning_summary(const Tuning *tuning, const TuningVerdict *verdict);

// In document.c: of kind "tune".
struct json_t *tuning_document(const Tuning *tuning);
