// Device memory: out of the host's reach, and with a closed page right after each allocation.
#include "tests/emulation/inside.h"

#include <atomic>
#include <map>
#include <sys/mman.h>
#include <unistd.h>

using namespace emulation;

namespace {

constexpr size_t ALIGNMENT = 16;

struct Allocation {
  int device;
  size_t bytes;
  char *pages;
  size_t open_bytes;
};

std::map<const char *, Allocation> allocations;
std::atomic<size_t> used[EMULATED_DEVICES];

size_t page_bytes() { return size_t(getpagesize()); }
size_t rounded(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

// The last one that begins at or before the address.
auto allocation_from(const void *address) {
  auto found = allocations.upper_bound(static_cast<const char *>(address));
  return found == allocations.begin() ? allocations.end() : std::prev(found);
}

void unmap(const Allocation &allocation) {
  munmap(allocation.pages, allocation.open_bytes + page_bytes());
  used[allocation.device] -= allocation.bytes;
}

} // namespace

bool emulation::on_device(const void *memory, size_t bytes, int device) {
  auto found = allocation_from(memory);
  return found != allocations.end() && found->second.device == device &&
         size_t(static_cast<const char *>(memory) - found->first) + bytes <= found->second.bytes;
}

Range emulation::allocation_around(const void *address) {
  auto found = allocation_from(address);
  if (found == allocations.end() || !on_device(address, 0, found->second.device)) return {};
  return {const_cast<char *>(found->first), rounded(found->second.bytes, ALIGNMENT)};
}

bool emulation::is_mapped(const void *address) {
  unsigned char resident;
  size_t into_page = reinterpret_cast<uintptr_t>(address) % page_bytes();
  return reinterpret_cast<uintptr_t>(address) > into_page &&
         !mincore(const_cast<char *>(static_cast<const char *>(address)) - into_page, 1, &resident);
}

void emulation::require_device_memory(const void *memory, size_t bytes) {
  require(on_device(memory, bytes), "that is not within an allocation on this device");
}

void emulation::reject_host_address(const void *word) {
  require(on_device(word, 0) || !is_mapped(word), "a kernel was given an address of the host's");
}

void emulation::open_device_memory(bool open) {
  for (auto &[memory, allocation] : allocations)
    mprotect(allocation.pages, allocation.open_bytes, open ? PROT_READ | PROT_WRITE : PROT_NONE);
}

void emulation::forget_memory(int device) {
  for (auto each = allocations.begin(); each != allocations.end();) {
    bool ours = each->second.device == device;
    if (ours) unmap(each->second);
    each = ours ? allocations.erase(each) : std::next(each);
  }
}

size_t emulated_bytes_used(int device) { return used[device]; }

cudaError_t cudaMemGetInfo(size_t *available, size_t *total) {
  *total = emulated_capacity();
  *available = *total - used[current_device()];
  return status();
}

cudaError_t cudaMalloc(void **memory, size_t bytes) {
  if (status()) return status();
  if (used[current_device()] + bytes > emulated_capacity())
    return refuse(cudaErrorMemoryAllocation);
  size_t open_bytes = rounded(bytes, page_bytes());
  auto *pages = static_cast<char *>(mmap(nullptr, open_bytes + page_bytes(), PROT_READ | PROT_WRITE,
                                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  require(pages != MAP_FAILED, "the host has no memory for it");
  memset(pages, 0xff, open_bytes);
  mprotect(pages, open_bytes + page_bytes(), PROT_NONE);
  char *first = pages + open_bytes - rounded(bytes, ALIGNMENT);
  allocations[first] = {current_device(), bytes, pages, open_bytes};
  used[current_device()] += bytes;
  *memory = first;
  return cudaSuccess;
}

cudaError_t cudaFree(void *memory) {
  cudaDeviceSynchronize();
  auto found = allocations.find(static_cast<char *>(memory));
  require(found != allocations.end(), "that was never allocated");
  unmap(found->second);
  allocations.erase(found);
  return status();
}
