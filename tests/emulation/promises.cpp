// Checks the emulation's clock, counters and errors against what emulation.h promises.
#include "tests/emulation/inside.h"

#include <cmath>

using namespace emulation;

namespace {

constexpr size_t BYTES = 1000000;
constexpr Picoseconds CALL = EMULATED_CALL_PS, LINK = time_for(BYTES, EMULATED_LINK_GBS);

struct Card {
  cudaStream_t first, second;
  cudaEvent_t start, stop, crossing;
  char *memory;
} cards[EMULATED_DEVICES];
Card &card = cards[0];
char pinned[3 * BYTES], pageable[BYTES];

void open(int device) {
  Card &it = cards[device];
  cudaSetDevice(device);
  for (cudaStream_t *stream : {&it.first, &it.second}) cudaStreamCreateWithFlags(stream, 0);
  for (cudaEvent_t *event : {&it.start, &it.stop}) cudaEventCreateWithFlags(event, 0);
  cudaEventCreateWithFlags(&it.crossing, cudaEventDisableTiming);
  cudaMalloc(reinterpret_cast<void **>(&it.memory), 2 * BYTES);
}

void expect_time(const char *complaint, Picoseconds time, const std::function<void()> &calls) {
  float milliseconds = 0;
  cudaEventRecord(card.start, card.first);
  calls();
  cudaEventRecord(card.stop, card.first);
  cudaEventQuery(card.stop);
  cudaEventElapsedTime(&milliseconds, card.start, card.stop);
  require(std::abs(double(milliseconds) * 1e9 / double(time) - 1) < 1e-6, complaint);
}

void empty() {}

void launch(unsigned blocks, unsigned threads, cudaStream_t stream = card.first) {
  cudaLaunchConfig_t config = {dim3(blocks), dim3(threads), 0, stream};
  cudaLaunchKernelEx(&config, empty);
}

void send(const char *host, cudaStream_t stream = card.first) {
  cudaMemcpyAsync(card.memory, host, BYTES, cudaMemcpyHostToDevice, stream);
}

void fetch(char *host, cudaStream_t stream = card.first) {
  cudaMemcpyAsync(host, card.memory + BYTES, BYTES, cudaMemcpyDeviceToHost, stream);
}

void join(const Card &other) {
  cudaEventRecord(other.crossing, other.second);
  cudaStreamWaitEvent(card.first, other.crossing, 0);
}

void check_kernels() {
  constexpr Picoseconds block = EMULATED_BLOCK_PS;
  expect_time("one warp", CALL + 4000 * block, [] { launch(4000, 32); });
  expect_time("threads", CALL + block + 64L * EMULATED_THREAD_PS, [] { launch(1, 64); });
  expect_time("launches", 2 * CALL + block, [] { launch(1, 32), launch(1, 32); });
  expect_time("one compute engine", CALL + 8000 * block,
              [] { launch(4000, 32, card.second), launch(4000, 32); });
  expect_time("a kernel beside a copy", CALL + LINK,
              [] { send(pinned, card.second), launch(4000, 32), join(card); });
}

void check_copies() {
  const Picoseconds slow = coherent() ? LINK : time_for(BYTES, EMULATED_PAGEABLE_GBS);
  expect_time("within a pinned range", CALL + LINK, [] { send(pinned + 1); });
  expect_time("a stream's order", CALL + 2 * LINK, [] { send(pinned), fetch(pinned); });
  expect_time("one way", CALL + 2 * LINK, [] { send(pinned, card.second), send(pinned); });
  expect_time("both ways", 2 * CALL + LINK,
              [] { send(pinned, card.second), fetch(pinned + BYTES), join(card); });
  require(!emulated_pageable_bytes(), "pinned bytes count as pageable");
  expect_time("pageable holds the host", CALL + slow, [] { send(pageable, card.second); });
  expect_time("a pageable fetch", CALL + slow, [] {
    fetch(pageable, card.second);
    require(*pageable, "a pageable fetch is not synchronous");
  });
  require(emulated_pageable_bytes() == 2 * BYTES, "pageable bytes");
}

void check_peers() {
  expect_time("within a device", CALL + time_for(2 * BYTES, EMULATED_COPY_GBS), [] {
    cudaMemcpyPeerAsync(card.memory, 0, card.memory + BYTES, 0, BYTES, card.first);
  });
  expect_time("between devices", CALL + LINK, [] {
    cudaSetDevice(1);
    cudaMemcpyPeerAsync(cards[1].memory, 1, card.memory, 0, BYTES, cards[1].second);
    cudaSetDevice(0);
    join(cards[1]);
  });
  require(emulated_peer_bytes() == BYTES, "peer bytes");
  require(!cudaDeviceEnablePeerAccess(1, 0), "peer access");
  require(cudaDeviceEnablePeerAccess(1, 0) == cudaErrorPeerAccessAlreadyEnabled, "enabled twice");
  require(cudaGetLastError() == cudaErrorPeerAccessAlreadyEnabled, "the last error is lost");
  require(!cudaGetLastError(), "the last error stays");
}

void check_events() {
  float milliseconds;
  cudaEventRecord(cards[1].stop, cards[1].first);
  for (cudaEvent_t other : {cards[1].stop, card.crossing})
    require(cudaEventElapsedTime(&milliseconds, card.start, other) ==
                cudaErrorInvalidResourceHandle,
            "events that have no time between them");
  require(!emulated_waits(), "a query counts as a wait");
  cudaStreamDestroy(card.second);
  cudaEventDestroy(card.crossing);
  require(emulated_streams_and_events() == 8, "streams and events");
}

} // namespace

int main() {
  open(1);
  open(0);
  cudaHostRegister(pinned, sizeof pinned, 0);
  check_kernels();
  check_copies();
  check_peers();
  check_events();
}
