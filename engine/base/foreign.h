// Whose code a thread is running, so that a crash can be laid at the right door.
#pragma once

// Such as "your kernel triad.c, in step()", with no control characters. NULL while it is ours.
extern _Thread_local const char *volatile foreign_code;
