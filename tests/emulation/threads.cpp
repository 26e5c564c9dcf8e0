// One block at a time. Each of its threads is a fiber, which runs until it must wait.
#include "tests/emulation/inside.h"

#include <sys/mman.h>
#include <ucontext.h>
#include <vector>

// Only AddressSanitizer defines these.
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
extern "C" __attribute__((weak)) void __sanitizer_start_switch_fiber(void **, const void *, size_t);
extern "C" __attribute__((weak)) void __sanitizer_finish_switch_fiber(void *, const void **,
                                                                      size_t *);
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

using namespace emulation;

dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace {

constexpr unsigned MOST_THREADS = 1024;
constexpr size_t STACK_BYTES = 128 << 10;

enum State { READY, AT_WARP, AT_BLOCK, DONE };

struct Copy {
  void *to;
  size_t bytes;
  uint64_t value;
};

struct Fiber {
  void *place[5]; // for __builtin_setjmp, which unlike swapcontext makes no system call
  const void *stack;
  size_t stack_bytes;
  State state;
  unsigned exchanges;
  double offered[2][3]; // to its warp, in turn, so that an exchange needs only one wait
  std::vector<Copy> copies;
};

Fiber host, fibers[MOST_THREADS];
const std::function<void()> *kernel;
std::vector<char> shared;

Fiber &self() { return fibers[threadIdx.x]; }

__attribute__((noinline, no_sanitize_address)) void jump_to(Fiber &to) {
  __builtin_longjmp(to.place, 1);
}

// `fresh` is how a fiber is entered for the first time.
__attribute__((noinline, no_sanitize_address)) void leave(Fiber &from, Fiber &to,
                                                          const ucontext_t *fresh) {
  if (__builtin_setjmp(from.place)) return;
  if (fresh) setcontext(fresh);
  static void (*volatile const jump)(Fiber &) = jump_to; // or the compiler would merge the two
  jump(to);
}

void arrive(void *saved, bool from_host) {
  if (__sanitizer_finish_switch_fiber)
    __sanitizer_finish_switch_fiber(saved, from_host ? &host.stack : nullptr,
                                    from_host ? &host.stack_bytes : nullptr);
}

void pass(Fiber &from, Fiber &to, const ucontext_t *fresh = nullptr) {
  void *saved = nullptr;
  if (__sanitizer_start_switch_fiber)
    __sanitizer_start_switch_fiber(&saved, to.stack, to.stack_bytes);
  leave(from, to, fresh);
  arrive(saved, &to == &host);
}

void wait(State state) {
  self().state = state;
  pass(self(), host);
}

void live() {
  arrive(nullptr, true);
  for (;;) {
    (*kernel)();
    wait(DONE);
  }
}

void resume(unsigned thread) {
  Fiber &fiber = fibers[threadIdx.x = thread];
  if (fiber.stack) return pass(host, fiber);
  void *stack =
      mmap(nullptr, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  require(stack != MAP_FAILED, "the host has no memory for a stack");
  fiber.stack = stack;
  fiber.stack_bytes = STACK_BYTES;
  static ucontext_t fresh;
  getcontext(&fresh);
  fresh.uc_stack = {stack, 0, STACK_BYTES};
  makecontext(&fresh, live, 0);
  pass(host, fiber, &fresh);
}

// As far as it can go without the other warps.
void run_warp(unsigned first, bool reverse) {
  for (unsigned waiting = WARP; waiting;) {
    waiting = 0;
    for (unsigned i = 0; i < WARP; i++) {
      unsigned thread = first + (reverse ? WARP - 1 - i : i);
      if (fibers[thread].state != DONE) resume(thread);
      waiting += fibers[thread].state == AT_WARP;
    }
    require(!waiting || waiting == WARP, "some lanes of a warp take no part in its exchange");
  }
}

void run_threads(bool reverse) {
  for (unsigned thread = 0; thread < blockDim.x; thread++) {
    fibers[thread].state = READY;
    fibers[thread].exchanges = 0;
  }
  for (unsigned waiting = blockDim.x; waiting;) {
    for (unsigned first = 0; first < blockDim.x; first += WARP)
      run_warp(reverse ? blockDim.x - WARP - first : first, reverse);
    waiting = 0;
    for (unsigned thread = 0; thread < blockDim.x; thread++)
      waiting += fibers[thread].state == AT_BLOCK;
    require(!waiting || waiting == blockDim.x, "some threads of a block miss its barrier");
  }
}

// Returns a function that gives what each lane offered.
auto exchange(double first, double second = 0, double third = 0) {
  unsigned turn = self().exchanges++ % 2;
  double *offer = self().offered[turn];
  offer[0] = first, offer[1] = second, offer[2] = third;
  wait(AT_WARP);
  return [turn](unsigned lane) { return fibers[threadIdx.x / WARP * WARP + lane].offered[turn]; };
}

} // namespace

void emulation::run_block(const cudaLaunchConfig_t &config, unsigned block, bool reverse,
                          const std::function<void()> &thread) {
  kernel = &thread;
  gridDim = config.gridDim;
  blockDim = config.blockDim;
  blockIdx.x = block;
  // A new vector has no spare room, so that AddressSanitizer sees an overrun.
  if (shared.size() != config.dynamicSmemBytes) shared = std::vector<char>(config.dynamicSmemBytes);
  std::fill(shared.begin(), shared.end(), char(0xff));
  run_threads(reverse);
}

void __syncthreads() { wait(AT_BLOCK); }

double __shfl_down_sync(unsigned mask, double value, unsigned distance) {
  require(mask == ~0U, "only whole warps are emulated");
  unsigned lane = threadIdx.x % WARP;
  return *exchange(value)(lane + distance < WARP ? lane + distance : lane);
}

double __shfl_xor_sync(unsigned mask, double value, int bits) {
  require(mask == ~0U, "only whole warps are emulated");
  unsigned lane = threadIdx.x % WARP;
  return *exchange(value)(lane ^ unsigned(bits));
}

void multiply_16x8x4(double (&c)[4], const double (&a)[2], double b) {
  auto of_lane = exchange(a[0], a[1], b);
  unsigned group = threadIdx.x % WARP / 4, member = threadIdx.x % 4;
  for (unsigned i = 0; i < 4; i++)
    for (unsigned p = 0; p < 4; p++)
      c[i] += of_lane(4 * group + p)[i / 2] * of_lane(4 * (2 * member + i % 2) + p)[2];
}

void *block_memory() { return shared.data(); }

// Until it is awaited, the target holds neither the old number nor the new.
void copy_bytes_ahead(void *to, const void *global, size_t bytes, bool present) {
  Copy copy = {to, bytes};
  if (present) memcpy(&copy.value, global, bytes);
  memset(to, 0xff, bytes);
  self().copies.push_back(copy);
}

void await_copies() {
  for (const Copy &copy : self().copies) memcpy(copy.to, &copy.value, copy.bytes);
  self().copies.clear();
}
