// A machine as a value: its topology, what of it is ours to use, and what its kernel allows.
//
// An `id` is the operating system's number. A bare `cpu` or `node` is an index into the machine's
// arrays; ids can be sparse, and neither CPU 0 nor node 0 need exist.
#pragma once

#include "engine/base/idset.h"
#include "engine/base/notes.h"
#include "engine/machine/configuration.h"
#include "engine/machine/huge_pages.h"
#include "engine/machine/limits.h"
#include "engine/machine/profile.h"
#include "kernels/kernels.h"

#include <limits.h>

// What CPUs can have in common. A domain is the CPUs of one NUMA node, or of nodes that share
// their CPUs, as DRAM beside HBM does.
typedef enum {
  LEVEL_CPU,
  LEVEL_CORE,
  LEVEL_L2,
  LEVEL_LLC, // the last-level cache
  LEVEL_DOMAIN,
  LEVEL_PACKAGE,
  LEVEL_COUNT
} Level;

typedef struct {
  int id;
  int group[LEVEL_COUNT]; // which core, cache and so on, counted from 0 in topology order
  int node;               // its home, or -1 if it has no local node
  int speed;              // higher on faster kinds of core
  int64_t l1_bytes, l2_bytes, llc_bytes; // 0 where unknown
} Cpu;

typedef struct {
  int id;
  IdSet cpus;                    // those to which it is local
  bool usable;                   // has memory that we may take
  char kind[16];                 // "HBM", "memory only"; empty for ordinary memory
  int remote;                    // where `touch remote` puts its CPUs' pages
  double bytes, available_bytes; // NaN where unknown
} Node;

typedef struct {
  char bus_id[16], name[64];
  int node; // -1 if it is not known
} Gpu;

// What the kernel lets this process do, found by trying.
typedef struct {
  bool memory_policy;                 // mbind and set_mempolicy
  bool page_query;                    // move_pages
  bool inherited_policy;              // we were started under numactl or the like
  bool huge_pages, always_huge_pages; // the second even for memory that does not ask
  bool numa_balancing;
  bool isa[ISA_COUNT];
} Abilities;

typedef struct {
  char name[64], processor[80];
  char host[HOST_NAME_MAX + 1]; // the name with what follows its first dot; empty if unknown
  bool sandboxed;               // its kernel only pretends to place threads, as gVisor does
  bool modelled;                // described by a file or a string: nothing can run on it
  bool is_sketch;               // from a document without a topology: it has only some of its CPUs
  const char *source;           // of a model, as --machine named it
  int group_count[LEVEL_COUNT];
  int cpu_count, node_count;
  Cpu *cpus;     // in topology order
  Node *nodes;   // by id
  int *distance; // node_count x node_count, as the firmware states it; 10 is local
  int gpu_count;
  Gpu *gpus;      // of a description; this machine's are observed
  IdSet usable;   // online, in the cpuset and in the mask that the process started with
  IdSet isolated; // which the kernel's load balancer leaves alone (isolcpus)
  int64_t line_bytes, page_bytes, huge_page_bytes;
  Limits limits;
  struct {
    int other_ranks, neighbours; // in the job, and on this host
    int gpu;                     // that `device auto` means, beside neighbours
  } rank;
  Abilities can;
  Configuration configuration;
  Profile *profile; // NULL until it is calibrated
  int16_t cpu_by_id[ID_LIMIT];
} Machine;

// This machine. Call it before any thread is pinned, since it reads the start-up mask.
Machine *machine_discover(Error *error);
// Another one, from an hwloc XML file or an hwloc synthetic description.
Machine *machine_model(const char *source, Error *error);
// The same from a synthetic description alone, so that no file is opened.
Machine *machine_synthetic(const char *description, Error *error);
Machine *machine_shipped(const char *description, Error *error); // for a description of our own
// Gives a machine that was read from a file the limits and abilities of a model.
void machine_make_model(Machine *machine);
void machine_free(Machine *machine);

// NULL, or -1, if the machine has no such id.
const Cpu *machine_cpu(const Machine *machine, int id);
int machine_node(const Machine *machine, int id);
// The home node of the CPU with this id, or -1.
int machine_home(const Machine *machine, int cpu_id);

IdSet machine_all_cpus(const Machine *machine);
// Whether a node is HBM, a GPU's memory or the like, rather than some CPUs' ordinary memory.
bool node_is_special(const Node *node);
bool nodes_share_a_socket(const Machine *machine, int node, int other);

// How many cores, caches or domains the CPUs of a set belong to.
int machine_groups_in(const Machine *machine, const IdSet *cpus, Level level);
// The most cores of a set that lie in one domain.
int machine_cores_in_a_domain(const Machine *machine, const IdSet *cpus);
// The joint size of the L1 (LEVEL_CORE), L2 or last-level caches that the CPUs of a set reach.
double machine_cache_bytes(const Machine *machine, const IdSet *cpus, Level level);
enum { TLB_PAGES = 4096 }; // the most that the TLB of today's CPUs holds
// An amount of data that runs from that cache. Usual sizes stand in where the topology has none.
int64_t cpu_bytes_within(const Cpu *cpu, Level level);
Isa machine_best_isa(const Machine *machine);
// Of one that this build has.
static inline int isa_vector_bits(Isa isa) { return 64 * kernels_for(isa, TYPE_F64)->lanes; }
int machine_usable_nodes(const Machine *machine);
// Interleaving takes the usable nodes, but leaves out a GPU's memory and HBM if there is other.
bool machine_interleaves_on(const Machine *machine, int node);
// Gives each node a `remote` one, as far away as can be while none serves more than its share.
void machine_pair_nodes(Machine *machine);
// That of a CPU's home.
int machine_remote_node(const Machine *machine, int cpu_id);
// The usable node on which a CPU's first touch puts a page.
int machine_nearest_node(const Machine *machine, int cpu_id);

// Whether its profile's figures for a whole node were measured with fewer threads than a node has
// cores. If so, `notes` (or NULL) says that.
bool machine_partly_calibrated(const Machine *machine, Notes *notes);

// "NVIDIA GPU", by a PCI function's base class and ids. NULL if it is no GPU.
const char *gpu_kind(int class, int vendor, int device);

// "2 sockets · 8 nodes · 128 cores"
Text machine_summary(const Machine *machine);
