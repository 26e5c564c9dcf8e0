// The preloaded library as a sampler. It and its mailbox are files in memory, which a program finds
// under /proc of the process that made them, so nothing is installed and nothing is left behind.
#pragma once

#include "engine/base/text.h"
#include "engine/observe/sampler/mailbox.h"

typedef struct {
  Text library_path, mailbox_path; // empty if they could not be made
  int library_file, mailbox_file;
  Mailbox *mailbox;
} Preload;

// The children of this process may drain it too.
Preload preload_create(void);
void preload_free(Preload *preload);
// In the program's process, before its exec. The context is a Preload.
void preload_equip(const void *context);
// False, with the cause, if a program could not load it.
bool preload_start(const Preload *preload, double hertz, Error *error);
// It then counts OpenMP's parallel regions, whether or not it samples. False if it cannot be
// loaded.
bool preload_count_regions(const Preload *preload);
int64_t preload_regions(const Preload *preload);
void preload_drain(const Preload *preload, EventSink *sink, void *context);
