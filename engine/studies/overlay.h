// Lays recordings of one host over each other, by time, and judges what they show together.
#pragma once

#include "engine/snapshot/recording.h"
#include "engine/studies/roll.h"

// What the recordings of all hosts add to.
typedef struct {
  Roll *roll;
  Notes unseen;
  unsigned gaps;
  int recordings; // that have been judged alone
} Ledger;

void ledger_add_damage(Ledger *ledger, const Error *damage);

// As from verdict_close. Only a recording that is judged alone is entered in the ledger.
Snapshot *overlay_judge(Recording *const *recordings, int count, Ledger *ledger);
