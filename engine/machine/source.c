#include "engine/machine/source.h"

#include "engine/base/file.h"
#include "engine/machine/topology.h"
#include "engine/machine/unmasked.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TOPOLOGY_FILE_LIMIT = 64 * MIB, LOADING_CPU_SECONDS = 10 };

static bool load_xml(hwloc_topology_t topology, const char *xml, Error *error) {
  hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_ALL);
  // New versions of hwloc take the last byte for a NUL. Old ones pass it on to libxml2, which may
  // refuse a NUL. A newline suits both.
  char *ended;
  int length = asprintf(&ended, "%s\n", xml);
  if (length < 0) out_of_memory();
  bool loaded =
      !hwloc_topology_set_xmlbuffer(topology, ended, length) && !hwloc_topology_load(topology);
  free(ended);
  if (loaded) return true;
  if (!strstr(xml, "<topology"))
    return fail(error, "not an hwloc XML file (lstopo --of xml writes one)");
  if (!strstr(xml, "</topology>")) return fail(error, "the XML is cut short");
  if (strstr(xml, "<topology version=\"3"))
    return fail(error, "XML version 3 is too new for hwloc " HWLOC_VERSION
                       " (lstopo --export-xml-flags v2)");
  return fail(error, "hwloc reports that its XML is damaged");
}

// hwloc would try to build any number of objects, so they are counted first.
static bool load_synthetic(hwloc_topology_t topology, const char *description, Error *error) {
  double cpus = 1, nodes = 0;
  int depth = 0;
  for (const char *at = description; *at; at++) {
    if (*at == '[') nodes += cpus;
    depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
    if (!depth && (at == description || at[-1] == ':' || at[-1] == ' '))
      cpus *= *at == ' ' ? 1 : MAX(strtod(at, NULL), 1);
  }
  if (cpus > ID_LIMIT) return fail(error, "it has more than the limit of %d CPUs", ID_LIMIT);
  if (nodes > MOST_NODES)
    return fail(error, "it has more than the limit of %d NUMA nodes", MOST_NODES);
  if (!hwloc_topology_set_synthetic(topology, description) && !hwloc_topology_load(topology))
    return true;
  return fail(error,
              "it is neither a file nor an hwloc description such as 'pack:2 [numa] core:8 pu:2'");
}

// These would make hwloc describe another machine. Flux sets the first for every job.
const char *const topology_variables[] = {"HWLOC_XMLFILE", "HWLOC_SYNTHETIC", "HWLOC_FSROOT", NULL};

static bool load_this_machine(hwloc_topology_t topology, Error *error) {
  const char *values[COUNT_OF(topology_variables)];
  for (int i = 0; topology_variables[i]; i++) {
    values[i] = getenv(topology_variables[i]);
    if (values[i]) unsetenv(topology_variables[i]);
  }
  Text root = unmasked_root_create();
  if (*root.s) {
    setenv("HWLOC_FSROOT", root.s, 1);
    hwloc_topology_set_flags(topology, hwloc_topology_get_flags(topology) |
                                           HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM);
  }
  int failure = hwloc_topology_load(topology) ? errno : 0;
  if (*root.s) unsetenv("HWLOC_FSROOT");
  unmasked_root_remove(&root);
  for (int i = 0; topology_variables[i]; i++)
    if (values[i]) setenv(topology_variables[i], values[i], 1);
  return !failure || fail(error, "hwloc cannot read this machine: %s", strerror(failure));
}

static Machine *load(TopologySource source, const char *description, Error *error) {
  hwloc_topology_t topology;
  if (hwloc_topology_init(&topology)) {
    error_set(error, "hwloc cannot start: %s", strerror(errno));
    return NULL;
  }
  // Other people's jobs run on the CPUs that we may not use, so those stay on the map.
  hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
  // This component would visit every CPU to ask what it is.
  hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
  bool loaded = source == TOPOLOGY_XML_FILE       ? load_xml(topology, description, error)
                : source == TOPOLOGY_THIS_MACHINE ? load_this_machine(topology, error)
                                                  : load_synthetic(topology, description, error);
  Machine *machine = loaded ? topology_read(topology, error) : NULL;
  hwloc_topology_destroy(topology);
  return machine;
}

// hwloc trusts its input, and can crash or loop on a damaged one. So a child process tries first.
static bool survives_loading(TopologySource source, const char *description) {
  pid_t child = fork();
  if (!child) {
    for (int number = 1; number < NSIG; number++) signal(number, SIG_DFL);
    setrlimit(RLIMIT_CPU, &(struct rlimit){LOADING_CPU_SECONDS, LOADING_CPU_SECONDS});
    prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
    close(STDERR_FILENO);
    machine_free(load(source, description, &(Error){""}));
    _exit(0);
  }
  int status = 0;
  while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return !status;
}

Machine *topology_load(TopologySource source, const char *written, Error *error) {
  // The explorer lists the shipped machines while its threads run. A child forked then could wait
  // for ever for a lock that one of them held.
  if (source == TOPOLOGY_THIS_MACHINE || source == TOPOLOGY_SHIPPED)
    return load(source, written, error);
  char *xml = NULL;
  if (source == TOPOLOGY_XML_FILE && !(xml = file_read_text(written, TOPOLOGY_FILE_LIMIT, error)))
    return NULL;
  Machine *machine = NULL;
  if (survives_loading(source, xml ? xml : written))
    machine = load(source, xml ? xml : written, error);
  else if (memory_available().ulimit)
    error_set(error,
              "hwloc cannot load it within ulimit -%c: raise that limit; if that does not help, it "
              "is damaged",
              memory_available().ulimit);
  else
    error_set(error, "it is damaged: hwloc crashes on it, or takes over %d s", LOADING_CPU_SECONDS);
  if (!machine) error_set(error, xml ? "%s: %s" : "'%.200s': %s", written, error->text);
  free(xml);
  return machine;
}
