#pragma once

#include "engine/snapshot/results.h"
#include "tui/commands/output.h"

// In the request's format.
void print_results(const Request *request, const Machine *machine, const Results *results);
