// A lesson's steps, measured without a screen.
#pragma once

#include "tui/commands/command.h"

// lesson --check: prints which steps bear out their claims. `lack` is what the machine lacks for
// the lesson, if anything. Returns the exit status.
int rehearse(const Request *request, Lesson *lesson, Text lack, Error *error);
// Gives their figures to the earlier steps that this one and the later ones refer to.
void rehearse_before(Lesson *lesson, int first);
