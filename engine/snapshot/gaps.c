#include "engine/snapshot/gaps.h"

bool gaps_forbid_all_clear(unsigned gaps) {
  return gaps & (GAP_STOPPED | GAP_HELD_UP | GAP_SHORT_LIVED | GAP_PROCESSES | GAP_OTHER_NODES |
                 GAP_RECORDING);
}
