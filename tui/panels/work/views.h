// The views that belong to a workload. One that has no special view shows its labelled fields.
#pragma once

#include "tui/panels/panel.h"

// NULL if it has none, with these settings.
const Panel *workload_panel(const Settings *settings);
// What it adds under the parts of a step on a GPU, or NULL.
const Panel *workload_gpu_panel(const Snapshot *snapshot);

extern const Panel details_panel, gemm_panel, gemm_gpu_panel, matrix_panel, matrix_gpu_panel;
extern const Panel core_to_core_panel;
// Of the H-matrix's picture.
Colouring next_colouring(const Scene *scene);

// offload.c: a row with a part of the step. Returns the column for a remark.
int draw_step_part(Area row, const char *name, Role role, double share, double step_seconds);
enum { STEP_BAR_AT = 9 };
