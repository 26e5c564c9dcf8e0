// A subcommand, and the command line that it is given.
#pragma once

#include "engine/launch/transcript.h"
#include "engine/observe/targets.h"
#include "engine/plan/combinations.h"
#include "engine/snapshot/recording.h"
#include "tui/display/theme.h"
#include "tui/lessons/lesson.h"

enum { EXIT_FAILED_CHECK = 1, EXIT_FAULT = 1, EXIT_SLOWER = 1, EXIT_REFUSED = 2, EXIT_UNSEEN = 3 };

// The options that are not knobs.
typedef enum {
  OPTION_TIME,
  OPTION_SWEEP,
  OPTION_ROUNDS,
  OPTION_BUDGET,
  OPTION_METRIC,
  OPTION_BETTER,
  OPTION_TOLERANCE,
  OPTION_OK_STATUS,
  OPTION_PREPARE,
  OPTION_DRY_RUN,
  OPTION_PROGRESS,
  OPTION_EXPORT,
  OPTION_CODE,
  OPTION_STEP,
  OPTION_CHECK,
  OPTION_REPLAY,
  OPTION_TEMPLATE,
  OPTION_FORMAT,
  OPTION_MACHINE,
  OPTION_IDLE_STOP,
  OPTION_JOB,
  OPTION_USER,
  OPTION_ALL,
  OPTION_FROM,
  OPTION_SAMPLER,
  OPTION_OUT,
  OPTION_RECORD,
  OPTION_FORCE,
  OPTION_THEME,
  OPTION_ASCII,
  OPTION_NO_BRAILLE,
  OPTION_NO_MOUSE,
  OPTION_HELP,
  OPTION_VERSION,
  OPTION_COUNT
} OptionId;

// The heading under which the help lists an option.
typedef enum {
  OPTIONS_OF_INPUT,
  OPTIONS_OF_MEASURING,
  OPTIONS_OF_OUTPUT,
  OPTIONS_OF_SCREEN,
  OPTIONS_OF_HELP,
  OPTION_TOPIC_COUNT
} OptionTopic;

typedef struct {
  const char *name;
  const char *argument; // NULL if it takes none
  const char *help;
  const char *values; // for completion
  OptionTopic topic;
  char letter;     // of its short form, or 0
  bool in_minutes; // its time, if that has no unit
  bool everywhere; // every command takes it
} Option;

extern const Option options[OPTION_COUNT];
// The only knob with a short form.
enum { THREADS_LETTER = 't' };

typedef enum { FORMAT_TEXT, FORMAT_JSON, FORMAT_CSV } Format;

typedef struct {
  Settings settings;
  bool names_workload;
  bool is_excursion; // from the monitor, to which it must return
  Allowed allowed;   // every value that was given to a knob that only the user may set
  const char *given[OPTION_COUNT]; // the last value of each: "" for a switch, NULL if absent
  const char *sweeps[MOST_KNOBS];
  int sweep_count;
  const char **operands; // pids, names or files
  int operand_count;
  bool operands_are_files;
  char **program;      // what follows "--", or NULL
  bool looks_inside;   // its processes are to be sampled, as by explain
  bool lists_machines; // --machine has no value
  SamplerKind sampler; // SAMPLER_NONE for the best that works
  Format format;
  Theme theme;
} Request;

// The heading under which the help lists a command.
typedef enum {
  FOR_LEARNERS,
  FOR_USERS,
  FOR_ADMINISTRATORS,
  FOR_SAVED_RESULTS,
  COMMAND_GROUP_COUNT
} CommandGroup;

typedef struct {
  const char *line; // all that follows "numawhy"
  const char *purpose;
} Example;

enum { MOST_USAGES = 5, MOST_EXAMPLES = 7 };

// Its help, its man page and its completion are all made from this record.
typedef struct {
  const char *name;    // "" for the explorer
  const char *summary; // for the list of commands: up to 64 characters, without a full stop
  const char *details; // further sentences for its own help, or NULL
  CommandGroup group;
  const char *usages[MOST_USAGES + 1]; // each is what follows its name
  Example examples[MOST_EXAMPLES + 1];
  const char *statuses[EXIT_UNSEEN + 1]; // what each means; EXIT_REFUSED has a text for all
  bool options[OPTION_COUNT];            // those that it takes, beside those that all do
  // Returns the exit status. If it sets the error, that is printed. `machine` is NULL where the
  // request is about files, which bring their own, or about a program that must run anyway.
  int (*run)(const Request *request, const Machine *machine, Error *error);
  // Only the first two take knobs.
  enum {
    TAKES_WORKLOAD,
    TAKES_PROGRAM,
    TAKES_PROCESSES,
    TAKES_FILES,
    TAKES_LESSON,
    TAKES_NOTHING
  } operands;
} Command;

extern const Command explore_command, run_command, plan_command, doctor_command, explain_command,
    tune_command, watch_command, replay_command, calibrate_command, lesson_command, report_command,
    compare_command;
extern const Command *const commands[]; // ends with NULL

bool command_takes(const Command *command, OptionId option);
bool command_takes_knob(const Command *command, KnobId knob);
// The knob as that command's help describes it.
const Knob *command_knob(const Command *command, KnobId knob);
bool request_parse(const Command *command, int argc, char **argv, Request *request, Error *error);
// The time that an option gives. Leaves `seconds` alone if the option is absent.
bool request_seconds(const Request *request, OptionId option, double least, double most,
                     double *seconds, Error *error);

// Adds --rounds and each --sweep.
bool request_sweep(const Request *request, Sweep *sweep, Error *error);
// Of an option that is given. regfree frees it.
bool request_pattern(const Request *request, OptionId option, regex_t *pattern, Error *error);

// The path of --out or --record, with %h, %j, %s, %r and %p as the host, the job, the step, the
// rank and this pid. Without a machine, the host is this one. It refuses a file that the
// command reads, and the file of the other option.
const char *request_path(const Request *request, OptionId option, const Machine *machine, int pid,
                         Error *error);
// Leaves `recorder` NULL without --record.
bool request_recorder(const Request *request, const Machine *machine, int pid, Recorder **recorder,
                      Error *error);
// Refuses a request that chooses processes in more than one way.
bool request_check_choice(const Request *request, Error *error);
// The processes that it names. Those that cannot be found go to `missing`, and a word on a pid that
// may be meant as a job's id to `hints`. The caller frees the roots.
Targets request_targets(const Request *request, Notes *missing, Notes *hints);

// For the thread that is about to end an MPI job: prints what `run` has measured, and stops it.
void run_report_early(void);

// The whole program.
int numawhy(int argc, char **argv);
