// The CPUs of one NUMA node on the map, as tiles, chips or glyphs.
#pragma once

#include "tui/panels/map/layout.h"
#include "tui/panels/map/spots.h"
#include "tui/panels/scene.h"

// Returns a bit for each kind of spot that it has shown as a bare glyph, and so needs a legend.
unsigned draw_cells(const Scene *scene, const MapLayout *layout, const Spot *spots,
                    const Card *card, Area area);

// The most that a tile has use for.
int tile_rows(const Scene *scene);

// "thread 3", "2 × solver", or the other work that is there; or nothing.
Text spot_occupants(const Scene *scene, const Spot *spot, int cpu);
