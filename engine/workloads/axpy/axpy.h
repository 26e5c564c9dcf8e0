// y = a x + y: two flops for three words moved, so it runs as fast as memory can feed it.
#pragma once

#include "engine/workloads/common/executor.h"

#define KNOB_STORE knob_named("store")
typedef enum { STORE_INPLACE, STORE_SEPARATE, STORE_STREAMING } Store;

static inline Store axpy_store(const Settings *settings) {
  return (Store)settings_choice(settings, KNOB_STORE);
}

extern const Executor axpy_executor;
