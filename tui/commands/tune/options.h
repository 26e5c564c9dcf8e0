// The values of the options that only tune has.
#pragma once

#include "tui/commands/command.h"

// Those that mean success.
bool request_statuses(const Request *request, IdSet *statuses, Error *error);
// Of --metric.
bool request_direction(const Request *request, Metric *metric, Error *error);
