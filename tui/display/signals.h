// How the program ends when it is not its own idea: by a signal, a crash, or a lack of memory.
// A signal that was ignored when we started, as under nohup, stays ignored.
#pragma once

#include <signal.h>
#include <stdatomic.h>

// Before anything else. A closed pipe or a file size limit then only makes a write fail, and a
// crash says so. A program that we start inherits none of this.
void signals_start(void);

// From now on, signals that ask for the end only set the flag that is returned, so that results can
// be saved first. So does the approach of ulimit -t. Ctrl-C or SIGTERM, if sent again after a
// second, ends us at once.
const atomic_bool *signals_defer(void);
// The first that has come, or 0.
int signals_pending(void);
// "SIGTERM"
const char *signal_name(int number);

// `restore` is called, perhaps in a handler, before any sudden end; NULL for none. While there is
// one, a deferred signal waits only a second, since the terminal may have stalled.
void signals_guard_terminal(void (*restore)(void));

// Does what that signal does by default, even if it is blocked.
void signals_obey(int number);
// Ends the program as that signal would have, but without a core file.
__attribute__((noreturn)) void signals_end_by(int number);
// The same with SIGPIPE, unless that is ignored.
void signals_end_by_closed_pipe(void);
