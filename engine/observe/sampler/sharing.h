// Finds false sharing: cache lines at which threads stall while they write different bytes of them.
#pragma once

#include "engine/observe/sampler/sample.h"

typedef struct Sharing Sharing;

Sharing *sharing_create(void);
void sharing_free(Sharing *sharing);
void sharing_add(Sharing *sharing, const Images *images, const Sample *sample);
void sharing_report(const Sharing *sharing, const Binaries *binaries, ProgramView *program);
