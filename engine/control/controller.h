// The engine in the background. A front end posts the settings that it wants, of which the latest
// win, and takes the newest snapshot. Neither ever waits for the other.
#pragma once

#include "engine/control/experiment.h"
#include "engine/observe/watcher.h"

typedef struct Controller Controller;

// On a modelled machine nothing runs: each request is answered by the model.
Controller *controller_start(const Machine *machine, Error *error);
// False if the engine did not stop within half a second; the machine must then not be freed.
bool controller_stop(Controller *controller);

// Overtakes whatever is under way. Snapshots that answer it carry `trial`.
void controller_request(Controller *controller, const Settings *settings, bool running,
                        unsigned trial);

// The same for watching other processes, if there are targets. It ends any experiment.
void controller_watch(Controller *controller, const Targets *targets, unsigned trial);

// Follows the settings, and returns what it sees then, with the seconds until its next call.
typedef Snapshot *Steerer(void *context, const Settings *settings, double *rest_seconds);
// The same for anything else that has knobs, as the user's program has.
void controller_steer(Controller *controller, Steerer *look, void *context,
                      const Settings *settings, unsigned trial);

// Whether the targets are sampled too. Once begun, that lasts as long as they are watched.
void controller_sample(Controller *controller, bool wanted);

// Whether idle snapshots have an overview of the node, and the pid that the user has chosen in it.
void controller_monitor(Controller *controller, bool wanted, int chosen);

// Measures the machine, and gives it a new profile. `outcome` is shown as a note afterwards.
typedef void Study(Machine *machine, const atomic_bool *cancel, Publish *publish, void *context,
                   Text *outcome);
// Runs the study, and then goes on as controller_request does.
void controller_study(Controller *controller, Study *study, const Settings *settings, bool running,
                      unsigned trial);

// The load pauses at this time on the monotonic clock. The engine keeps that promise itself, since
// a front end can be stuck on a stalled terminal.
void controller_run_until(Controller *controller, double deadline);

// Readable when there is a snapshot to take.
int controller_descriptor(const Controller *controller);
// The caller frees it. NULL if there is no new one.
Snapshot *controller_take(Controller *controller);
