#pragma once

#include "engine/snapshot/snapshot.h"

// Makes rank 0's snapshot, which has a row for each rank, that of the whole job: the joint rates,
// the outliers, the findings on the `placement`, and why.
void explain_ranks(Snapshot *snapshot, const Findings *placement);
