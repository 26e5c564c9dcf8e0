// What the kernel offers of transparent huge pages. `directory` is HUGE_PAGE_SETTINGS, or a copy.
#pragma once

#include "engine/base/basics.h"

#define HUGE_PAGE_SETTINGS "/sys/kernel/mm/transparent_hugepage"

// Those of x86-64, for a machine that does not tell its own.
enum { USUAL_PAGE = 4 * KIB, USUAL_HUGE_PAGE = 2 * MIB };

// A huge page stands in for one whole page table, whose entries have 8 bytes.
static inline int64_t page_table_reach(int64_t page_bytes) { return page_bytes / 8 * page_bytes; }

int64_t huge_page_bytes(const char *directory);
// Whether a mapping that asks for pages of that size gets them.
bool huge_pages_enabled(const char *directory);
// Whether every large mapping does.
bool huge_pages_always(const char *directory);
