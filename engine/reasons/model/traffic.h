// Which node holds each page of a plan's arrays, and how much of each thread's work falls on it.
#pragma once

#include "engine/reasons/reasons.h"

// For a workload's own account: a thread works on these items of an array, so many times each.
void traffic_add(Traffic *traffic, int array, Range items, double weight);

// Refines `page_share`, which is plan_page_share's, and sets the traffic and the strip.
void model_pages(const Machine *machine, const Plan *plan, Snapshot *snapshot);
