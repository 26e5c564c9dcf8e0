// The known ways in which threads come to share a CPU.
#pragma once

#include "engine/reasons/rules/crowds.h"

// Sets the finding's cause, remedy and measures. A cause holds no number, so that all the processes
// that have it are reported together.
void name_cause(const Case *job, const Crowd *crowd, Finding *finding);
