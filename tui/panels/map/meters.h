// The bars and figures of a NUMA node on the map. Which there are depends on what is being looked
// at.
#pragma once

#include "tui/panels/map/layout.h"
#include "tui/panels/map/spots.h"
#include "tui/panels/scene.h"

// The least width at which they all show, without their labels.
int meters_width(const Scene *scene);
// With `labelled`, each has its name and its unit beside it.
void draw_meters(const Scene *scene, Area row, const Card *card, const Spot *spots, bool labelled);
// Over meters that are not labelled.
void draw_meter_headings(const Scene *scene, Area row);
// What the bars mean, and where their figures come from. Returns the column at which it begins.
int draw_meter_legend(const Scene *scene, Area row, bool is_brief);
