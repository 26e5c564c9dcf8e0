// The rules that judge the inside of a program, and what they share. A finding's evidence may
// become the verdict.
#pragma once

#include "engine/reasons/rules/rule.h"

Rule rule_serial_first_touch, rule_serial_section, rule_imbalance, rule_false_sharing,
    rule_page_faults, rule_idle_cores;

// A smaller part of the run's time is not worth a finding.
#define NOTABLE_LOSS 0.1

// Adds the finding, with the program's processes. `loss` is the most that it costs of the wall
// time, or 0 if that is not known.
void report_loss(const Case *job, Finding finding, double loss);

// One that has a thread among the program's, or NULL.
const ProcessView *working_process(const Case *job);

// How its threads are made.
typedef enum { BY_OPENMP, BY_OTHER_THREADS, BY_RANKS, BY_PROCESSES } Parallelism;
Parallelism parallelism_of(const Case *job);
// "thread", "rank" or "process"
const char *worker_word(const Case *job);
// Of a place; or, if that is not known, of the hot functions.
Language language_at(const ProgramView *program, const CodePlace *place);
// "#pragma omp parallel for CLAUSES" or "!$omp parallel do CLAUSES"
Text parallel_loop(Language language, const char *clauses);
// " in solve (solver.f90:57)", or nothing.
Text in_place(const CodePlace *place);
// Whether its threads leave notable time on their CPUs unused.
bool has_spare_time(const ProgramView *program);
// Of any one thread.
double most_kernel_time(const ProgramView *program);
// The NUMA nodes in which its threads last ran.
int nodes_in_use(const Machine *machine, const ProgramView *program);

// In bounds.c and summary.c.
void judge_bounds(const Machine *machine, ProgramView *program);
void sum_up(const Case *job, ProgramView *program);
