// Which ranks a set of recordings shows, and which it should show too.
#pragma once

#include "engine/snapshot/snapshot.h"

typedef struct Roll Roll;

Roll *roll_create(void);
void roll_free(Roll *roll);

// Notes the ranks among a look's targets. `recording` is any number that tells its file from the
// others. Returns whether they belong to a step on all of the job's hosts, so that a host that is
// missing will show.
bool roll_add(Roll *roll, const Snapshot *look, int recording);
// Says which ranks no recording has. False if there are none.
bool roll_report_missing(const Roll *roll, Notes *unseen);
