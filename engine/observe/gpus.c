#include "engine/observe/gpus.h"

#include "engine/base/file.h"
#include "engine/base/thread.h"
#include "engine/observe/nvml.h"
#include "engine/snapshot/recording.h"

#include <glob.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

// A short look at a job needs several readings, so the first ones follow each other closely.
static const double first_rest_seconds = 0.2, rest_seconds = 1, rest_over_cost = 200,
                    closing_seconds = 0.5;
enum { FIRST_READINGS = 10 };

// NVML can take seconds to start, or hang on a broken card, so it is read by a thread of its own.
struct Gpus {
  const Machine *machine; // it may be gone once they are closing
  bool has_host_pids;     // as NVML has
  Nvml *nvml;
  pthread_t reader;
  bool tried, reading;

  pthread_mutex_t lock; // of all that follows
  pthread_cond_t changed;
  bool answered, closing, finished;
  bool abandoned; // by gpus_close, so the reader frees them
  int count;
  GpuView list[MOST_GPUS];
  Contexts contexts;
};

static struct timespec time_after(double seconds) {
  double due = clock_of_day() + seconds;
  return (struct timespec){(time_t)due, (long)(1e9 * fmod(due, 1))};
}

// With the lock held, until the flag is set or the time is over.
static void await_flag(Gpus *gpus, const bool *flag, double seconds) {
  struct timespec due = time_after(seconds);
  while (!*flag && !pthread_cond_timedwait(&gpus->changed, &gpus->lock, &due)) continue;
}

// Returns its place in the list, or -1 if that is full.
static int add(Gpus *gpus, const char *bus_id, const char *name, double node_id) {
  for (int i = 0; i < gpus->count; i++)
    if (!strcmp(gpus->list[i].bus_id, bus_id)) return i;
  if (gpus->count == MOST_GPUS) return -1;
  GpuView *gpu = &gpus->list[gpus->count];
  *gpu = unknown_gpu;
  snprintf(gpu->bus_id, sizeof gpu->bus_id, "%s", bus_id);
  snprintf(gpu->name, sizeof gpu->name, "%s", name);
  gpu->node = gpus->machine->node_count == 1
                  ? 0
                  : machine_node(gpus->machine, node_id >= 0 ? (int)node_id : -1);
  return gpus->count++;
}

static void add_to_mean(GpuView *gpu, double busy_before, double seconds) {
  double busy = (busy_before + gpu->busy) / 2;
  if (isnan(busy)) return;
  gpu->seconds += seconds;
  gpu->mean_busy = isnan(gpu->mean_busy)
                       ? busy
                       : gpu->mean_busy + (busy - gpu->mean_busy) * seconds / gpu->seconds;
}

// With the lock held, which it gives up meanwhile. All cards are replaced at once.
static void read_all(Gpus *gpus, double *read_at) {
  GpuView list[MOST_GPUS];
  Contexts contexts = {0};
  int count = gpus->count;
  memcpy(list, gpus->list, sizeof list);
  pthread_mutex_unlock(&gpus->lock);
  double now = clock_now();
  for (GpuView *gpu = list; gpu < list + count; gpu++) {
    double busy_before = gpu->busy;
    nvml_read(gpus->nvml, gpu, &contexts);
    add_to_mean(gpu, busy_before, now - *read_at);
  }
  *read_at = now;
  pthread_mutex_lock(&gpus->lock);
  memcpy(gpus->list, list, (size_t)count * sizeof *list);
  free(gpus->contexts.list);
  gpus->contexts = contexts;
}

static void free_gpus(Gpus *gpus) {
  free(gpus->contexts.list);
  free(gpus);
}

static void *keep_reading(void *context) {
  Gpus *gpus = context;
  pthread_setname_np(pthread_self(), "nvml");
  BusId ids[MOST_GPUS];
  int count = nvml_start(gpus->nvml) ? nvml_list(gpus->nvml, ids, MOST_GPUS) : 0;
  double read_at = NAN;
  pthread_mutex_lock(&gpus->lock);
  for (int i = 0; i < count && !gpus->closing; i++) add(gpus, ids[i], "NVIDIA GPU", NAN);
  for (int readings = 1; count && !gpus->closing; readings = MIN(readings + 1, FIRST_READINGS)) {
    double began = clock_of_thread();
    read_all(gpus, &read_at);
    gpus->answered = true;
    pthread_cond_broadcast(&gpus->changed);
    await_flag(gpus, &gpus->closing,
               readings < FIRST_READINGS
                   ? first_rest_seconds
                   : fmax(rest_seconds, rest_over_cost * (clock_of_thread() - began)));
  }
  pthread_mutex_unlock(&gpus->lock);
  nvml_close(gpus->nvml);
  pthread_mutex_lock(&gpus->lock);
  gpus->answered = gpus->finished = true;
  pthread_cond_broadcast(&gpus->changed);
  bool abandoned = gpus->abandoned;
  pthread_mutex_unlock(&gpus->lock);
  if (abandoned) free_gpus(gpus);
  return NULL;
}

static long hexadecimal(const char *directory, const char *name) {
  char written[16];
  file_peek(directory, name, written, sizeof written);
  return strtol(written, NULL, 16);
}

// NULL if the device is no GPU. Other makers' display chips only serve a server's console.
static const char *kind_of(const char *device) {
  return gpu_kind((int)(hexadecimal(device, "class") >> 16), (int)hexadecimal(device, "vendor"),
                  (int)hexadecimal(device, "device"));
}

Gpus *gpus_open(const Machine *machine, const char *directory) {
  Gpus *gpus = allocate(1, sizeof *gpus);
  *gpus = (Gpus){.machine = machine,
                 .has_host_pids = pid_namespace() == HOST_PID_NAMESPACE,
                 .lock = PTHREAD_MUTEX_INITIALIZER,
                 .changed = PTHREAD_COND_INITIALIZER};
  glob_t devices = {0};
  glob(text("%s/*", directory).s, 0, NULL, &devices);
  for (size_t i = 0; i < devices.gl_pathc; i++) {
    const char *device = devices.gl_pathv[i], *kind = kind_of(device);
    if (kind) add(gpus, basename(device), kind, file_number(device, "numa_node"));
  }
  globfree(&devices);
  return gpus;
}

void gpus_close(Gpus *gpus) {
  pthread_t reader = gpus->reader;
  pthread_mutex_lock(&gpus->lock);
  gpus->closing = true;
  pthread_cond_broadcast(&gpus->changed);
  if (gpus->reading) await_flag(gpus, &gpus->finished, closing_seconds);
  bool abandoned = gpus->abandoned = gpus->reading && !gpus->finished;
  pthread_mutex_unlock(&gpus->lock);
  if (abandoned) {
    pthread_detach(reader);
    return;
  }
  if (gpus->reading) pthread_join(reader, NULL);
  free_gpus(gpus);
}

static void start_reading(Gpus *gpus) {
  gpus->tried = true;
  gpus->nvml = nvml_open();
  gpus->reading = gpus->nvml && !thread_start(&gpus->reader, keep_reading, gpus);
  if (gpus->nvml && !gpus->reading) nvml_close(gpus->nvml);
}

void gpus_report(Gpus *gpus, Snapshot *snapshot) {
  const OffloadFacts *trial = &snapshot->offload;
  const DeviceFacts *first = &trial->device;
  pthread_mutex_lock(&gpus->lock);
  int place = *first->name ? add(gpus, first->bus_id, first->name, NAN) : -1;
  for (int i = 0; i < MIN(trial->cards, MOST_DEVICES); i++)
    if (*trial->bus_ids[i]) add(gpus, trial->bus_ids[i], "NVIDIA GPU", NAN);
  snapshot->gpu_count = gpus->count;
  memcpy(snapshot->gpus, gpus->list, (size_t)gpus->count * sizeof(GpuView));
  pthread_mutex_unlock(&gpus->lock);
  if (place >= 0) memcpy(snapshot->gpus[place].name, first->name, sizeof first->name);
  // An experiment on the CPUs is not disturbed just to look for hidden cards.
  if (!gpus->tried && (snapshot->gpu_count || snapshot->phase == PHASE_WATCHING))
    start_reading(gpus);
}

bool gpus_are_late(Gpus *gpus, double seconds) {
  if (!gpus->reading) return false;
  pthread_mutex_lock(&gpus->lock);
  await_flag(gpus, &gpus->answered, seconds);
  bool late = !gpus->answered;
  pthread_mutex_unlock(&gpus->lock);
  return late;
}

// Whether NVML has said who is on the card, in pids that mean the same to us.
static bool shows_its_users(const Gpus *gpus, const GpuView *gpu) {
  return gpus->has_host_pids ? gpu->processes >= 0 : !gpu->processes;
}

static bool may_hide_a_use(const Gpus *gpus, const ProcessView *process) {
  const char *open = process->open_gpus;
  int shown = 0, opened = 0;
  for (const GpuView *gpu = gpus->list; gpu < gpus->list + gpus->count; gpu++) {
    // If its open files are unknown, any card may be among them.
    if (!open && process->busy_count && *gpu->uuid && !shows_its_users(gpus, gpu)) return true;
    shown += words_hold(open, gpu->bus_id) && shows_its_users(gpus, gpu);
  }
  for (Text bus_id; words_next(&open, &bus_id);) opened++;
  return shown < opened;
}

bool gpus_find_uses(Gpus *gpus, ProcessView *process) {
  pthread_mutex_lock(&gpus->lock);
  const Contexts *contexts = &gpus->contexts;
  process->gpu_count = 0;
  for (int i = 0; gpus->has_host_pids && i < contexts->count; i++)
    if (contexts->list[i].pid == process->pid)
      process->gpus[process->gpu_count++] = contexts->list[i].use;
  bool starting = !gpus->tried || (gpus->reading && !gpus->answered), // that is a gap of its own
      seen = starting || process->gpu_count || !may_hide_a_use(gpus, process);
  pthread_mutex_unlock(&gpus->lock);
  return seen;
}
