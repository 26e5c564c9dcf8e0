// A recording is JSON Lines: a header with the machine, and then one snapshot a line. Each line is
// written whole and at once, so one that is cut short still plays up to the cut.
#pragma once

#include "engine/snapshot/snapshot.h"

typedef struct Recorder Recorder;

Recorder *recorder_open(const char *path, bool overwrite, const Machine *machine, Error *error);
// These take NULL for no recorder. After a failure nothing more is written, and closing tells.
void recorder_add(Recorder *recorder, const Snapshot *snapshot);
bool recorder_is_writing(const Recorder *recorder);
bool recorder_close(Recorder *recorder, Error *error);
// Closes it for a command that was refused. Unless it holds figures, no trace is left: a new file
// is removed, and one that was to be overwritten is as it was.
void recorder_abandon(Recorder *recorder);

typedef struct Recording Recording;

Recording *recording_open(const char *path, Error *error);
void recording_close(Recording *recording);

const Machine *recording_machine(const Recording *recording);
int recording_length(const Recording *recording);
// Seconds since 1970, on the clock of the machine that made it.
double recording_time(const Recording *recording, int index);
bool recording_was_cut(const Recording *recording);
// Its `time` is as recording_time's. NULL if that line is damaged, or no longer in the file.
Snapshot *recording_read(Recording *recording, int index, Error *error);
