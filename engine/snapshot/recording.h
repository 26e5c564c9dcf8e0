// A recording is JSON Lines: a header with the machine, and then one snapshot a line. Each line is
// written whole and at once, so one that is cut short still plays up to the cut.
//
// Looks at a large job would fill gigabytes, so only some are written. From then on each line also
// has the verdict on all looks so far.
#pragma once

#include "engine/snapshot/verdict.h"

typedef struct Recorder Recorder;

Recorder *recorder_open(const char *path, bool overwrite, const Machine *machine, Error *error);
// These take NULL for no recorder. After a failure nothing more is written, and closing tells.
// A watcher's snapshot comes diagnosed, and may be held.
void recorder_add(Recorder *recorder, const Snapshot *snapshot);
// One more line, which is no new look: it has the last word on the program that was sampled.
void recorder_conclude(Recorder *recorder, const Snapshot *snapshot);
bool recorder_is_writing(const Recorder *recorder);
bool recorder_close(Recorder *recorder, Error *error);
// Closes it for a command that was refused. Unless it holds figures, no trace is left: a new file
// is removed, and one that was to be overwritten is as it was.
void recorder_abandon(Recorder *recorder);

// Where its pids mean something, and who wrote it. The first release left these empty.
typedef struct {
  char boot[40];         // tells hosts apart that have one name
  int64_t pid_namespace; // and containers on one host
  char version[24];      // of the numawhy that wrote it
} Origin;

// This process's, or 0 if it is unknown. The host's is the kernel's PROC_PID_INIT_INO.
int64_t pid_namespace(void);
#define HOST_PID_NAMESPACE INT64_C(0xEFFFFFFC)

typedef struct Recording Recording;

Recording *recording_open(const char *path, Error *error);
void recording_close(Recording *recording);
// The caller frees the machine.
Machine *recording_close_but_machine(Recording *recording);

const Machine *recording_machine(const Recording *recording);
const Origin *recording_origin(const Recording *recording);
int recording_length(const Recording *recording);
// Seconds since 1970, on the clock of the machine that made it.
double recording_time(const Recording *recording, int index);
bool recording_was_cut(const Recording *recording);
// Its `time` is as recording_time's. NULL if that line is damaged, or no longer in the file.
Snapshot *recording_read(Recording *recording, int index, Error *error);
// The verdict that its last whole line has. False if it has none, since no look was left out.
bool recording_read_summary(Recording *recording, Summary *summary);
