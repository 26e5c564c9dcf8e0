// As much of NVML as numawhy calls, with the layouts and the errors of nvml.h. By default there are
// two cards, of which the second tells no load, like one that MIG splits.
//
// EMULATED_NVML names a file that describes the node instead. It is read anew for every call:
//
//   start SECONDS                 that nvmlInit takes; or, if negative, there is no driver
//   card PERCENT [PERCENT]        its load; readings take turns between the two
//   mig                           a card that MIG splits, as an ordinary user sees it
//   denied                        one that a device cgroup keeps from us
//   context CARD PID MIB          a process on a card; a negative size is unknown
//   client CARD PID MIB           the same through MPS
#include "tests/emulation/emulation.h"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>
#include <string>
#include <unistd.h>
#include <vector>

namespace {

enum {
  SUCCESS = 0,
  UNINITIALIZED = 1,
  INVALID_ARGUMENT = 2,
  NOT_SUPPORTED = 3,
  NO_PERMISSION = 4,
  NOT_FOUND = 6,
  INSUFFICIENT_SIZE = 7,
  DRIVER_NOT_LOADED = 9,
  VERSION_MISMATCH = 25
};
enum { MOST_CARDS = 16, FIRST_BUS = 0xe0 };

struct Pci {
  char old_bus_id[16];
  unsigned domain, bus, device, model, board;
  char bus_id[32];
};

struct Memory {
  unsigned version;
  unsigned long long total, reserved, free, used;
};

struct Process {
  unsigned pid;
  unsigned long long bytes;
};

struct Card {
  std::string kind;
  int loads[2];
  std::vector<Process> contexts, clients;
};

struct Node {
  double start_seconds = 0;
  std::vector<Card> cards;
};

struct Handle {
  std::atomic<unsigned> readings;
} handles[MOST_CARDS];

std::atomic<int> starts;

void add_line(Node &node, const std::string &line) {
  std::istringstream words(line);
  std::string kind;
  words >> kind;
  if (kind == "start") {
    words >> node.start_seconds;
  } else if (kind == "context" || kind == "client") {
    size_t card = 0;
    unsigned pid = 0;
    long long mebibytes = 0;
    words >> card >> pid >> mebibytes;
    Process process = {pid, mebibytes < 0 ? ~0ULL : (unsigned long long)mebibytes << 20};
    node.cards.at(card).contexts.push_back(process);
    if (kind == "client") node.cards.at(card).clients.push_back(process);
  } else if (!kind.empty()) {
    Card card = {kind, {0, 0}, {}, {}};
    words >> card.loads[0];
    if (!(words >> card.loads[1])) card.loads[1] = card.loads[0];
    node.cards.push_back(card);
  }
}

Node node() {
  const char *path = getenv("EMULATED_NVML");
  if (!path) return {0, {{"card", {42, 42}, {}, {}}, {"card", {-1, -1}, {}, {}}}};
  Node described;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) add_line(described, line);
  return described;
}

unsigned index_of(const Handle *handle) {
  if (!starts || handle < handles || handle >= handles + MOST_CARDS) abort();
  return (unsigned)(handle - handles);
}

Card card_of(const Handle *handle) { return node().cards.at(index_of(handle)); }

int give_handle(unsigned index, Handle **handle, int if_absent) {
  if (!starts) return UNINITIALIZED;
  Node now = node();
  if (index >= now.cards.size()) return if_absent;
  if (now.cards[index].kind == "denied") return NO_PERMISSION;
  *handle = handles + index;
  return SUCCESS;
}

// It writes to all of the room that the caller claims to have, so a sanitizer checks that claim.
int give_text(const std::string &words, char *room, unsigned size) {
  if (size < 96) return INSUFFICIENT_SIZE; // which nvml.h asks for
  memset(room, 0, size);
  snprintf(room, size, "%s", words.c_str());
  return SUCCESS;
}

int give_processes(const Card &card, const std::vector<Process> &list, unsigned *count,
                   Process *room) {
  if (card.kind == "mig") return NO_PERMISSION;
  unsigned size = *count;
  *count = (unsigned)list.size();
  if (size < list.size()) return INSUFFICIENT_SIZE;
  for (unsigned i = 0; i < size; i++) room[i] = i < list.size() ? list[i] : Process{1, 1};
  return SUCCESS;
}

} // namespace

extern "C" {

int nvmlInit_v2() {
  double seconds = node().start_seconds;
  if (seconds < 0) return DRIVER_NOT_LOADED;
  usleep((useconds_t)(1e6 * seconds));
  starts++;
  return SUCCESS;
}

int nvmlShutdown() {
  if (starts-- <= 0) abort();
  return SUCCESS;
}

int nvmlDeviceGetCount_v2(unsigned *count) {
  if (!starts) return UNINITIALIZED;
  *count = (unsigned)node().cards.size();
  return SUCCESS;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, Handle **handle) {
  return give_handle(index, handle, INVALID_ARGUMENT);
}

int nvmlDeviceGetHandleByPciBusId_v2(const char *bus_id, Handle **handle) {
  unsigned index = 0;
  for (char own[16]; index < MOST_CARDS; index++) {
    snprintf(own, sizeof own, "0000:%02x:00.0", FIRST_BUS + index);
    if (!strcmp(own, bus_id)) break;
  }
  return give_handle(index, handle, NOT_FOUND);
}

int nvmlDeviceGetPciInfo_v3(const Handle *handle, Pci *pci) {
  *pci = {};
  pci->bus = FIRST_BUS + index_of(handle);
  snprintf(pci->old_bus_id, sizeof pci->old_bus_id, "0000:%02hhX:00.0", (unsigned char)pci->bus);
  snprintf(pci->bus_id, sizeof pci->bus_id, "00000000:%02X:00.0", pci->bus);
  return SUCCESS;
}

int nvmlDeviceGetName(const Handle * /*handle*/, char *name, unsigned size) {
  return give_text("Emulated GPU", name, size);
}

int nvmlDeviceGetUUID(const Handle *handle, char *uuid, unsigned size) {
  return give_text("GPU-" + std::to_string(10000000 + index_of(handle)) +
                       "-0000-0000-0000-000000000000",
                   uuid, size);
}

int nvmlDeviceGetMigMode(const Handle *handle, unsigned *now, unsigned *pending) {
  *now = *pending = card_of(handle).kind == "mig";
  return SUCCESS;
}

int nvmlDeviceGetMemoryInfo_v2(const Handle *handle, Memory *memory) {
  if (memory->version != 0x2000028) return VERSION_MISMATCH;
  Card card = card_of(handle);
  if (card.kind == "mig") return NO_PERMISSION;
  bool described = getenv("EMULATED_NVML");
  memory->total = described ? 40ULL << 30 : 1ULL << 31;
  memory->reserved = 1ULL << 26;
  memory->used = described ? 0 : emulated_bytes_used((int)index_of(handle));
  for (const Process &process : card.contexts) memory->used += ~process.bytes ? process.bytes : 0;
  memory->free = memory->total - memory->reserved - memory->used;
  return SUCCESS;
}

int nvmlDeviceGetUtilizationRates(Handle *handle, unsigned percent[2]) {
  Card card = card_of(handle);
  if (card.kind == "mig" || card.loads[0] < 0) return NOT_SUPPORTED;
  percent[0] = (unsigned)card.loads[handle->readings++ % 2];
  percent[1] = 7;
  return SUCCESS;
}

int nvmlDeviceGetPowerUsage(const Handle * /*handle*/, unsigned *milliwatts) {
  *milliwatts = 123000;
  return SUCCESS;
}

int nvmlDeviceGetComputeRunningProcesses(const Handle *handle, unsigned *count, Process *room) {
  Card card = card_of(handle);
  return give_processes(card, card.contexts, count, room);
}

int nvmlDeviceGetMPSComputeRunningProcesses(const Handle *handle, unsigned *count, Process *room) {
  Card card = card_of(handle);
  return give_processes(card, card.clients, count, room);
}
}
