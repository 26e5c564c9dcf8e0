#include "engine/observe/sampler/perf.h"

#include "engine/base/file.h"
#include "engine/observe/sampler/perf_records.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

// A fill brings a gigabyte of faults a second. They have rings of their own, so that an overflow
// loses no tick and no mapping.
enum {
  TICK_RINGS_BYTES = 4 * MIB,
  LARGEST_TICK_RING = 256 * KIB,
  FAULT_RINGS_BYTES = 16 * MIB,
  LARGEST_FAULT_RING = 8 * MIB,
  SMALLEST_RING = 16 * KIB,
  THREAD_RING = 64 * KIB,
  LARGEST_BATCH = 512 * KIB,
  MOST_FOLLOWED_THREADS = 1024,
};

typedef struct {
  int descriptor;
  int tid;    // 0 if it is a CPU's
  int faults; // for each sample; 0 for the ring of the ticks and all other events
  bool ended;
  struct perf_event_mmap_page *control;
  size_t bytes;
} Ring;

typedef struct {
  uint64_t time, position;
  const Ring *ring;
} Record;

struct Perf {
  double hertz;
  int shares;
  int epoll;
  FaultDetail detail;
  double calm_until; // before which that is not lowered
  int64_t lost_ticks;
  Ring *rings;
  int ring_count;
  Record *records; // of one drain
  int record_room;
  uint64_t joined[(UINT16_MAX + 1) / sizeof(uint64_t)]; // a record that wraps round its ring
};

static size_t page_bytes(void) { return (size_t)getpagesize(); }

Perf *perf_create(double hertz, int shares) {
  struct rlimit files;
  if (!getrlimit(RLIMIT_NOFILE, &files)) // three for each CPU or thread
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
  Perf *perf = allocate(1, sizeof *perf);
  perf->hertz = hertz;
  perf->shares = MAX(shares, 1);
  perf->epoll = epoll_create1(EPOLL_CLOEXEC);
  perf->detail = FAULTS_EACH;
  return perf;
}

// Closes the rings from `first` on; or only those of them that have ended.
static void close_rings(Perf *perf, int first, bool only_ended) {
  int kept = first;
  for (const Ring *ring = perf->rings + first; ring < perf->rings + perf->ring_count; ring++) {
    if (only_ended && !ring->ended) {
      perf->rings[kept++] = *ring;
      continue;
    }
    munmap(ring->control, page_bytes() + ring->bytes);
    close(ring->descriptor);
  }
  perf->ring_count = kept;
}

void perf_free(Perf *perf) {
  if (!perf) return;
  close_rings(perf, 0, false);
  close(perf->epoll);
  free(perf->rings);
  free(perf->records);
  free(perf);
}

static bool is_wanted(const Ring *ring, FaultDetail detail) {
  return !ring->faults || detail >= (ring->faults == 1 ? FAULTS_EACH : FAULTS_SPARSE);
}

static struct perf_event_attr describe(const Perf *perf, const Ring *ring) {
  bool of_faults = ring->faults, from_exec = !ring->tid;
  return (struct perf_event_attr){
      .size = sizeof(struct perf_event_attr),
      .type = PERF_TYPE_SOFTWARE,
      .config = of_faults ? PERF_COUNT_SW_PAGE_FAULTS : PERF_COUNT_SW_CPU_CLOCK,
      .sample_period = of_faults ? (unsigned)ring->faults : (unsigned)(1e9 / perf->hertz),
      .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU |
                     PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
      .sample_regs_user = perf_register_mask,
      .sample_stack_user = STACK_BYTES,
      .disabled = from_exec || !is_wanted(ring, perf->detail),
      .enable_on_exec = from_exec,
      .inherit = from_exec,
      .exclude_kernel = true,
      .exclude_hv = true,
      .mmap = !of_faults,
      .mmap2 = !of_faults,
      .mmap_data = !of_faults,
      .comm = !of_faults,
      .task = !of_faults,
      .sample_id_all = true,
      .use_clockid = true,
      .clockid = CLOCK_MONOTONIC,
      .watermark = true,
      .wakeup_watermark = (uint32_t)MIN(ring->bytes / 3, LARGEST_BATCH)};
}

// The largest ring that is no larger.
static size_t ring_bytes(double bytes) {
  size_t size = MAX(SMALLEST_RING, page_bytes());
  while (2 * (double)size <= bytes) size *= 2;
  return size;
}

static bool refuse(int failure, Error *error) {
  double paranoid = file_number("/proc/sys/kernel", "perf_event_paranoid");
  errno = failure;
  if (failure == EACCES && paranoid > 2)
    return fail(error, "kernel.perf_event_paranoid is %.0f, and must be 2 or less", paranoid);
  if (failure == ENOBUFS)
    return fail(error, "no more memory may be locked for its buffers (see ulimit -l)");
  return fail(error, "perf_event_open: %s", strerror(failure));
}

// With errno if it fails: ENOBUFS if the ring is too large.
static bool open_ring(Perf *perf, Ring ring, int pid, int cpu, Error *error) {
  struct perf_event_attr attributes = describe(perf, &ring);
  ring.descriptor =
      (int)syscall(SYS_perf_event_open, &attributes, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
  if (ring.descriptor < 0) return refuse(errno, error);
  ring.control =
      mmap(NULL, page_bytes() + ring.bytes, PROT_READ | PROT_WRITE, MAP_SHARED, ring.descriptor, 0);
  if (ring.control == MAP_FAILED) {
    close(ring.descriptor);
    return refuse(ENOBUFS, error);
  }
  epoll_ctl(perf->epoll, EPOLL_CTL_ADD, ring.descriptor,
            &(struct epoll_event){.events = EPOLLIN | EPOLLET});
  perf->rings = reallocate(perf->rings, perf->ring_count + 1, sizeof ring);
  perf->rings[perf->ring_count++] = ring;
  return true;
}

static bool open_rings(Perf *perf, int tid, int pid, int cpu, double tick_bytes, double fault_bytes,
                       Error *error) {
  return open_ring(perf, (Ring){.tid = tid, .bytes = ring_bytes(tick_bytes)}, pid, cpu, error) &&
         open_ring(perf,
                   (Ring){.tid = tid, .faults = SPARSE_FAULTS, .bytes = ring_bytes(tick_bytes)},
                   pid, cpu, error) &&
         open_ring(perf, (Ring){.tid = tid, .faults = 1, .bytes = ring_bytes(fault_bytes)}, pid,
                   cpu, error);
}

static bool open_on_cpus(Perf *perf, int pid, const IdSet *cpus, const IdSet *usable,
                         double fault_bytes, Error *error) {
  double tick_bytes = fmin(fmin((double)TICK_RINGS_BYTES / idset_count(usable), fault_bytes / 2),
                           LARGEST_TICK_RING);
  IDSET_EACH (cpu, cpus) {
    // Each event is copied for each thread, so other CPUs get no more than the ticks.
    if (idset_has(usable, cpu) ? open_rings(perf, 0, pid, cpu, tick_bytes, fault_bytes, error)
                               : open_ring(perf, (Ring){.bytes = ring_bytes(0)}, pid, cpu, error))
      continue;
    if (errno != ENODEV) return false; // or else that CPU is offline
  }
  return true;
}

bool perf_follow_program(Perf *perf, int pid, const IdSet *cpus, const IdSet *usable,
                         Error *error) {
  size_t bytes = ring_bytes(
      fmin((double)FAULT_RINGS_BYTES / perf->shares / idset_count(usable), LARGEST_FAULT_RING));
  for (; !open_on_cpus(perf, pid, cpus, usable, (double)bytes, error); bytes /= 2) {
    bool too_large = errno == ENOBUFS;
    close_rings(perf, 0, false);
    if (!too_large || bytes <= SMALLEST_RING) return false;
  }
  return true;
}

bool perf_follows_thread(const Perf *perf, int tid) {
  for (int i = 0; i < perf->ring_count; i++)
    if (perf->rings[i].tid == tid) return true;
  return false;
}

bool perf_follow_thread(Perf *perf, int tid, Error *error) {
  int before = perf->ring_count;
  if (before >= 3 * MOST_FOLLOWED_THREADS)
    return fail(error, "at most %s running threads can be sampled",
                count_text(MOST_FOLLOWED_THREADS).s);
  // The more there are, the slower they tick.
  double bytes = before < 3 * 128 ? THREAD_RING : 0;
  if (open_rings(perf, tid, tid, -1, bytes, bytes, error)) return true;
  if (errno == ESRCH) *error = (Error){""};
  close_rings(perf, before, false);
  return false;
}

void perf_wait(Perf *perf, int descriptor, double seconds) {
  struct pollfd sources[] = {{perf->epoll, POLLIN}, {descriptor, POLLIN}};
  struct epoll_event ready[64];
  if (poll(sources, COUNT_OF(sources), (int)ceil(1e3 * seconds)) > 0)
    epoll_wait(perf->epoll, ready, COUNT_OF(ready), 0);
}

void perf_report_faults(Perf *perf, FaultDetail detail) {
  enum { REST_OVER_COST = 300 }; // a switch interrupts each thread, once for each CPU
  double began = clock_now(), cpu_began = clock_of_thread();
  if (detail == perf->detail || (detail < perf->detail && began < perf->calm_until)) return;
  for (const Ring *ring = perf->rings; ring < perf->rings + perf->ring_count; ring++)
    if (is_wanted(ring, detail) != is_wanted(ring, perf->detail))
      ioctl(ring->descriptor,
            is_wanted(ring, detail) ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
  if (detail < perf->detail)
    perf->calm_until = began + REST_OVER_COST * fmax(clock_of_thread() - cpu_began - 0.0005, 0);
  perf->detail = detail;
}

int64_t perf_lost_ticks(const Perf *perf) { return perf->lost_ticks; }

static const void *ring_at(const Ring *ring, uint64_t position) {
  return (const char *)ring->control + page_bytes() + (position & (ring->bytes - 1));
}

// Lists a ring's records up to a time, and returns where the next one begins.
static uint64_t list_records(Perf *perf, const Ring *ring, uint64_t until, int *count) {
  uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE),
           position = ring->control->data_tail;
  while (position < head) {
    const struct perf_event_header *header = ring_at(ring, position);
    // Any other record ends with its time and its CPU.
    uint64_t offset = header->type == PERF_RECORD_SAMPLE ? offsetof(SampleRecord, time)
                                                         : header->size - 2 * sizeof(uint64_t),
             time = *(const uint64_t *)ring_at(ring, position + offset);
    if (time > until) break;
    if (*count == perf->record_room) {
      perf->record_room = 2 * perf->record_room + 1024;
      perf->records = reallocate(perf->records, perf->record_room, sizeof(Record));
    }
    perf->records[(*count)++] = (Record){time, position, ring};
    position += header->size;
  }
  return position;
}

static int compare_records(const void *left, const void *right) {
  const Record *a = left, *b = right;
  if (a->time != b->time) return a->time < b->time ? -1 : 1;
  return (a->position > b->position) - (a->position < b->position);
}

static const struct perf_event_header *whole_record(Perf *perf, const Record *record) {
  const struct perf_event_header *header = ring_at(record->ring, record->position);
  size_t before_end = record->ring->bytes - (record->position & (record->ring->bytes - 1));
  if (header->size <= before_end) return header;
  memcpy(perf->joined, header, before_end);
  memcpy((char *)perf->joined + before_end, ring_at(record->ring, 0), header->size - before_end);
  return (const void *)perf->joined;
}

void perf_drain(Perf *perf, EventSink *sink, void *context) {
  // What comes while the rings are read must wait, or an effect could be told before its cause.
  uint64_t until = (uint64_t)(1e9 * clock_now()),
           *tails = allocate(perf->ring_count, sizeof *tails);
  int count = 0;
  for (int i = 0; i < perf->ring_count; i++)
    tails[i] = list_records(perf, &perf->rings[i], until, &count);
  if (count) qsort(perf->records, (size_t)count, sizeof(Record), compare_records);
  for (const Record *record = perf->records; count--; record++) {
    Event event = {.time = 1e-9 * (double)record->time};
    const struct perf_event_header *header = whole_record(perf, record);
    if (header->type == PERF_RECORD_LOST && !record->ring->faults)
      perf->lost_ticks += ((const LostRecord *)header)->count;
    if (!perf_record_read(header, record->ring->faults, record->ring->tid, &event)) continue;
    sink(context, &event);
    for (int i = 0; event.kind == EVENT_EXIT && record->ring->tid && i < perf->ring_count; i++)
      perf->rings[i].ended |= perf->rings[i].tid == event.tid;
  }
  for (int i = 0; i < perf->ring_count; i++)
    __atomic_store_n(&perf->rings[i].control->data_tail, tails[i], __ATOMIC_RELEASE);
  free(tails);
  close_rings(perf, 0, true);
}
