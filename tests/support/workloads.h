// The workloads' own parts of a snapshot.
#pragma once

#include "tests/support/test.h"

#include "engine/workloads/gemm/gemm.h"
#include "engine/workloads/hmatrix/hmatrix.h"

static inline HMatrixFacts *hmatrix_in(const Snapshot *snapshot) {
  HMatrixFacts *facts = facts_of(snapshot, &hmatrix_facts);
  check(facts, "the snapshot is not of an H-matrix");
  return facts;
}

static inline GemmFacts *gemm_in(const Snapshot *snapshot) {
  GemmFacts *facts = facts_of(snapshot, &gemm_facts);
  check(facts, "the snapshot is not of a gemm");
  return facts;
}
