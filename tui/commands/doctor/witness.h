// A process that sleeps beside a job and tells which signals it gets. Nobody signals it alone, so
// what reaches it was sent to many processes at once.
#pragma once

#include <signal.h>
#include <stdbool.h>

typedef struct {
  int pid;         // 0 once it has ended
  int socket;      // readable when it has news; -1 once it has ended
  int heard[NSIG]; // how often each signal has come
} Witness;

// Every signal must be blocked. `program` is the end of our own arguments. False, with errno, if
// there is no room for another process.
bool witness_start(Witness *witness, char **program);
// Counts what it has told so far.
void witness_listen(Witness *witness);
// Counts all that has reached it by now, even if it has had no CPU to tell of that.
void witness_catch_up(Witness *witness);
// Whether it has heard that signal. This uses up one hearing.
bool witness_take(Witness *witness, int number);
void witness_dismiss(Witness *witness);
