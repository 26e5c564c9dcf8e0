#include "engine/base/foreign.h"

_Thread_local const char *volatile foreign_code;
