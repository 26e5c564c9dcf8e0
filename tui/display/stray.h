// Keeps what other people's code prints, such as the user's kernel, out of our screen and results.
#pragma once

#include "engine/base/text.h"

// From here on stdout leads to stderr.
void stray_to_stderr(void);
// From here on both lead to a buffer, if they are terminals.
void stray_capture(void);
// The last line that has come into the buffer since one was last taken, or nothing. Each call
// also keeps the buffer small.
Text stray_news(bool take);

// Both lead where they did before.
void stray_end(void);
// The same in a signal's handler. It can print the end of the buffer, which may explain a crash.
void stray_end_in_handler(bool aloud);
