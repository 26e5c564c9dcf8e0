// Starting jobs, and asking the doctor about them.
#pragma once

#include "tests/support/process.h"

// Two usable CPUs on different cores; the test is skipped without them.
int first_cpu(void);
int second_cpu(void);

// In these commands, $A and $B are those two CPUs. Each job runs until end_jobs, a test's teardown.
// It must start a program of tests/tools, or one for each rank; this waits until their threads run.
PRINTF_LIKE(1) int start_job(const char *format, ...);
int end_jobs(void **state);
#define RUN_JOBS(name) cmocka_unit_test_teardown(name, end_jobs)

// The finding with this id in a doctor's document, or NULL.
json_t *finding_in(json_t *document, const char *id);
// A fault must show at the first asking. A note, which rests on samples, must show at two of three.
// Lasts until the next asking.
json_t *expect_finding(int pid, const char *id, const char *level);
// There must be no fault, and so many busy threads. Returns the document.
json_t *expect_health(int pid, int busy_threads);
// What the doctor recorded at the last asking.
const char *last_recording(void);

// Stops a doctor once it has recorded a look, and a second before it would give its verdict.
void stop_after_first_look(int doctor, const char *recording);
// Put before a command, this ends it once each of the recordings has three looks that match.
Text until_seen(const char *pattern, const char *recordings);

// Runs a finding's fix on the job as it is.
void apply_fix(json_t *finding);
// Ends the jobs, and starts the fix with something before it, and the job's arguments after it.
int restart_with_fix(json_t *finding, const char *before, const char *arguments);
