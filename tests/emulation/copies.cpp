// Copies, and the pinned memory of the host that makes them fast and asynchronous.
#include "tests/emulation/inside.h"

#include <map>

using namespace emulation;

namespace {

struct Pin {
  const char *end;
  int device; // whose context registered it
};

std::map<const char *, Pin> pins;
size_t peer_bytes, pageable_bytes;

// One that has any of these bytes.
auto pin_among(const char *first, size_t bytes) {
  auto after = pins.lower_bound(first + bytes);
  if (after == pins.begin() || std::prev(after)->second.end <= first) return pins.end();
  return std::prev(after);
}

bool is_pinned(const void *host, size_t bytes) {
  const char *first = static_cast<const char *>(host);
  auto pin = pin_among(first, bytes);
  if (pin == pins.end()) return false;
  require(pin->first <= first && first + bytes <= pin->second.end,
          "a copy crosses the end of a pinned range");
  return true;
}

cudaError_t copy_later(void *to, const void *from, size_t bytes, Cost cost, cudaStream_t stream) {
  return enqueue(stream, cost, [=] { memcpy(to, from, bytes); });
}

Cost within(int device, size_t bytes) {
  return {COMPUTE, time_for(2 * bytes, EMULATED_COPY_GBS), -1, device};
}

// The host's memory has been read or written by the time that the call returns.
cudaError_t copy_pageable(void *to, const void *from, size_t bytes, Engine engine,
                          cudaStream_t stream) {
  pageable_bytes += bytes;
  Cost cost = {engine, time_for(bytes, coherent() ? EMULATED_LINK_GBS : EMULATED_PAGEABLE_GBS)};
  if (engine == OUTBOUND) {
    copy_later(to, from, bytes, cost, stream);
    return finish(stream);
  }
  const char *source = static_cast<const char *>(from);
  enqueue(stream, cost, [to, staged = std::vector<char>(source, source + bytes)] {
    memcpy(to, staged.data(), staged.size());
  });
  hold_host(stream);
  return status();
}

} // namespace

void emulation::forget_pins(int device) {
  for (auto pin = pins.begin(); pin != pins.end();)
    pin = pin->second.device == device ? pins.erase(pin) : std::next(pin);
}

int emulated_pinned_arrays() { return int(pins.size()); }
size_t emulated_peer_bytes() { return peer_bytes; }
size_t emulated_pageable_bytes() { return pageable_bytes; }

cudaError_t cudaHostRegister(void *host, size_t bytes, unsigned /*flags*/) {
  if (!bytes || fails_with("no-pinning")) return refuse(cudaErrorInvalidValue);
  const char *first = static_cast<const char *>(host);
  require(pin_among(first, bytes) == pins.end(), "some of that is pinned already");
  pins[first] = {first + bytes, current_device()};
  return status();
}

cudaError_t cudaHostUnregister(void *host) {
  require(is_mapped(host) && pins.erase(static_cast<char *>(host)), "that is not pinned");
  return status();
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  require(on_device(to, bytes) == (kind != cudaMemcpyDeviceToHost) &&
              on_device(from, bytes) == (kind != cudaMemcpyHostToDevice),
          "a copy goes the wrong way, or out of bounds");
  if (!bytes) return status();
  if (kind == cudaMemcpyDeviceToDevice)
    return copy_later(to, from, bytes, within(current_device(), bytes), stream);
  Engine engine = kind == cudaMemcpyHostToDevice ? INBOUND : OUTBOUND;
  if (!is_pinned(engine == INBOUND ? from : to, bytes))
    return copy_pageable(to, from, bytes, engine, stream);
  return copy_later(to, from, bytes, {engine, time_for(bytes, EMULATED_LINK_GBS)}, stream);
}

cudaError_t cudaMemcpyPeerAsync(void *to, int to_device, const void *from, int from_device,
                                size_t bytes, cudaStream_t stream) {
  require(on_device(to, bytes, to_device) && on_device(from, bytes, from_device),
          "a copy between devices is out of bounds");
  if (to_device == from_device)
    return copy_later(to, from, bytes, within(to_device, bytes), stream);
  peer_bytes += bytes;
  Cost cost = {OUTBOUND, time_for(bytes, EMULATED_LINK_GBS), to_device, from_device};
  return copy_later(to, from, bytes, cost, stream);
}

cudaError_t cudaMemsetAsync(void *memory, int value, size_t bytes, cudaStream_t stream) {
  require_device_memory(memory, bytes);
  return enqueue(stream, {COMPUTE, time_for(bytes, EMULATED_COPY_GBS)},
                 [=] { memset(memory, value, bytes); });
}
