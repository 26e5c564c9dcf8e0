// How a workload's arrays lie on pages, and which thread places each page. A run follows these
// rules, and the model predicts from them.
#pragma once

#include "engine/plan/plan.h"

// Returns how many there are: none while the size of the data is not known.
int plan_arrays(const Plan *plan, ArrayShape *arrays);
// The size of the pages that an array of so many bytes gets.
int64_t plan_page_bytes(const Machine *machine, const Plan *plan, int64_t array_bytes);

// Where the nth array begins in its first page. If all began on a page, their elements would
// compete for the same cache sets.
static inline int64_t array_lead(int nth) { return (int64_t)nth * 25 * CACHE_LINE; }

typedef struct {
  int64_t bytes, lead, page_bytes;
} PagedArray;

// The array's bytes that share a page with one of them.
static inline Range page_around(PagedArray array, int64_t byte) {
  int64_t begin = byte - (byte + array.lead) % array.page_bytes;
  return (Range){MAX(begin, 0), MIN(begin + array.page_bytes, array.bytes)};
}

// A page that holds the parts of several threads is placed by the thread that has this byte of it.
static inline int64_t page_middle(PagedArray array, int64_t byte) {
  Range page = page_around(array, byte);
  return page.begin + range_length(page) / 2;
}
