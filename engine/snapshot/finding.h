// What the doctor's rules found. A fault has proof; a note is worth knowing, but may be intended.
#pragma once

#include "engine/base/text.h"

// In the order in which they are asked, and reported.
typedef enum {
  RULE_CPU_QUOTA,
  RULE_SHARED_CPU,
  RULE_OVERSUBSCRIBED,
  RULE_ISOLATED_CPUS,
  RULE_SMT_SIBLINGS,
  RULE_MEMORY_BINDING,
  RULE_REMOTE_MEMORY,
  RULE_HELPER_THREAD,
  RULE_OTHER_LOAD,
  RULE_DRIFTING,
  RULE_AUTONUMA,
  RULE_PACKED_DOMAIN,
  RULE_MIXED_CORES,
  RULE_FAR_GPU,
  RULE_COUNT
} RuleId;

extern const char *const rule_names[RULE_COUNT + 1]; // ends with NULL

enum { MOST_PIDS = 1024, MOST_FINDINGS = 32, FIX_SIZE = 8192 };

// One for each rule and cause. Where several processes have it, the evidence is the first one's.
typedef struct {
  RuleId rule;
  bool fault;
  int pid_count, pids[MOST_PIDS];
  Text evidence, cause;
  Text remedy;        // in words
  char fix[FIX_SIZE]; // a line for the shell, or empty
} Finding;

typedef struct {
  int count;
  Finding *list;
} Findings;

// The first from this rule, or NULL.
const Finding *findings_get(const Findings *findings, RuleId rule);
// The one that is the same in rule, level and cause, or NULL.
Finding *findings_match(const Findings *findings, const Finding *finding);
// Adds the finding, or else its pids to the one that it matches. Returns that one, or NULL if full.
// The list may move.
Finding *findings_add(Findings *findings, const Finding *finding);
int findings_faults(const Findings *findings);
// Whether its fix acts on the running processes, and so means nothing once they have ended.
bool finding_fix_is_live(const Finding *finding);
bool finding_has_pid(const Finding *finding, int pid);
void finding_add_pid(Finding *finding, int pid);
