// What a user must know beside a line, or do by hand where there is none.
#pragma once

#include "engine/reasons/remedy/restart.h"

// Whole sentences, or none.
Text restart_remark(const Patient *patient, const Restart *restart);
