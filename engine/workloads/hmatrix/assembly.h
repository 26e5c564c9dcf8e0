// Computes an H-matrix's leaves in parallel. A leaf's size is known only once it is compressed, so
// each thread stacks its leaves in arenas of its own, from which they are moved into place later.
#pragma once

#include "engine/workloads/hmatrix/matrix.h"

bool assemble(Lab *lab, HMatrix *matrix);
