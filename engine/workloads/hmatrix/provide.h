// Gives a lab the H-matrix that its plan names, assembling it only if the last one will not do.
#pragma once

#include "engine/workloads/hmatrix/matrix.h"

// Returns the region that holds it, on pages placed as the plan says.
Region *hmatrix_provide(Lab *lab);
void hmatrix_free(void *kept);
