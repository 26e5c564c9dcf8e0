// One job, and how it was started, as far as its processes tell.
#pragma once

#include "engine/launch/launchers.h"
#include "engine/reasons/pools.h"

// A process that a restart would replace.
typedef struct {
  const ProcessView *process;
  int slot; // its rank's place among the patient's slots
  Pools pools;
} Member;

typedef struct {
  const Machine *machine;
  Snapshot *snapshot;      // of this job alone, diagnosed
  const ProcessView *lead; // the first working process with a finding
  const char *program;     // that the user started, or NULL
  bool has_arguments;
  const char *environment;    // with which that was started
  const ProcessView *starter; // the script or driver that sets its variables or its mask, or NULL
  int copies;                 // of that, side by side, other than ranks
  const Launcher *launcher;   // or NULL
  const char *command;        // the launcher's, as it was called
  int ranks, local_ranks;
  int slots;     // the ranks that divide the CPUs here, of one step or of several
  IdSet adopted; // the processes that were only neighbours, but are taken for its other ranks
  int member_count;
  Member *members; // none if no one line could start them again
} Patient;

// False if the job has no finding in this snapshot. Either way it is to be freed.
bool patient_admit(Patient *patient, const Machine *machine, const Snapshot *snapshot, int job);
void patient_free(Patient *patient);
// NULL if a restart would leave the process as it is.
const Member *patient_member(const Patient *patient, const ProcessView *process);
