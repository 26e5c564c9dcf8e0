// What the workloads' own views have in common.
#pragma once

#include "engine/workloads/common/grid.h"
#include "tui/panels/work/views.h"

// The cell of a snapshot's picture that lies under a place in an area.
int grid_cell_at(Area area, int x, int y);

// Each block has its thread's colour, and its number in its corner.
void draw_owners(const int16_t *owners, Area area);
// A bar for each activity if there are the rows, and else one line. Returns the rows that it took.
int draw_time_split(const Snapshot *snapshot, const Activity *activities, int count, Area area);
