// What the workloads' own views have in common.
#pragma once

#include "engine/workloads/common/grid.h"
#include "tui/panels/work/views.h"

// The cell of a snapshot's picture at a place, counted from 0 to 1.
static inline int grid_cell_at(double x, double y) {
  return (int)(y * GRID_SIDE) * GRID_SIDE + (int)(x * GRID_SIDE);
}

// Each block has its thread's colour, and its number in its corner.
void draw_owners(const int16_t *owners, Area area);
// The boxes that would else stand under the view, if its figures leave the room for them.
void draw_lower_if_room(const Scene *scene, Area area, int y);
// A bar for each activity if there are the rows, and else one line. Returns the rows that it took.
int draw_time_split(const Snapshot *snapshot, const Activity *activities, int count, Area area);
