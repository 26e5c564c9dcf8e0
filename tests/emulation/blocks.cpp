// The blocks of a grid form two groups, as if each group had a cache of its own. A group sees the
// other's atomic sums, but not its plain stores. So a plain += from both groups loses an update.
#include "tests/emulation/inside.h"

#include <map>

using namespace emulation;

namespace {

using Word = uint32_t; // the least that a block may store without a race with its neighbour

struct Store {
  char *to;
  Word value;
};

// While the first group runs: each allocation that it may write, as the second group will see it.
std::map<char *, std::vector<char>, std::greater<>> views;

// Unlike even and odd blocks, these groups separate blocks at almost any fixed distance.
bool in_second_group(unsigned block) { return __builtin_parity(block); }

void keep_views(const Addresses &writable) {
  for (const void *address : writable) {
    Range range = allocation_around(address);
    if (range.bytes) views.try_emplace(range.first, range.first, range.first + range.bytes);
  }
}

// Takes the plain stores so far out of the device's memory.
std::vector<Store> withhold_stores() {
  constexpr size_t CHUNK = 1024; // most are unchanged
  std::vector<Store> stores;
  for (auto &[memory, view] : views) {
    for (size_t first = 0; first < view.size(); first += CHUNK) {
      size_t bytes = std::min(CHUNK, view.size() - first);
      if (!memcmp(memory + first, &view[first], bytes)) continue;
      for (size_t at = first; at < first + bytes; at += sizeof(Word)) {
        Word now, before;
        memcpy(&now, memory + at, sizeof now);
        memcpy(&before, &view[at], sizeof before);
        if (now != before) stores.push_back({memory + at, now});
      }
      memcpy(memory + first, &view[first], bytes);
    }
  }
  views.clear();
  return stores;
}

} // namespace

void *emulation::in_other_view(void *address) {
  char *at = static_cast<char *>(address);
  auto found = views.lower_bound(at);
  if (found == views.end() || size_t(at - found->first) >= found->second.size()) return nullptr;
  return &found->second[size_t(at - found->first)];
}

void emulation::run_grid(const cudaLaunchConfig_t &config, const Addresses &writable,
                         const std::function<void()> &thread) {
  const unsigned blocks = config.gridDim.x;
  const bool reverse = reversed();
  auto run_group = [&](bool second) {
    for (unsigned i = 0; i < blocks; i++) {
      unsigned block = reverse ? blocks - 1 - i : i;
      if (in_second_group(block) == second) run_block(config, block, reverse, thread);
    }
  };
  if (blocks > 1) keep_views(writable);
  run_group(reverse);
  std::vector<Store> stores = withhold_stores();
  run_group(!reverse);
  for (const Store &store : stores) memcpy(store.to, &store.value, sizeof store.value);
}
