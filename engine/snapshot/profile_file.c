#include "engine/snapshot/profile_file.h"

#include "engine/base/file.h"
#include "engine/machine/acceptance.h"
#include "engine/snapshot/fields.h"
#include "engine/snapshot/spelling.h"
#include "engine/snapshot/stored.h"
#include "kernels/random.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

extern const char *const built_in_profiles[]; // name, content, name, content, ..., NULL

#define FIGURE(name) FIELD(Profile, name, FIELD_REAL)
#define GPU_FIGURE(name) FIELD_AS("gpu_" #name, Profile, gpu.name, FIELD_REAL)
static const Field profile_fields[] = {
    FIELD(Profile, source, FIELD_TEXT),
    FIELD(Profile, disturbed, FIELD_BOOL),
    FIELD(Profile, node_threads, FIELD_INT),
    FIELD(Profile, knee_threads, FIELD_INT),
    FIELD(Profile, vector_bits, FIELD_INT),
    FIGURE(core_gflops),
    FIGURE(loaded_core_gflops),
    FIGURE(gemm_gflops),
    FIGURE(loaded_gemm_gflops),
    FIGURE(l1_gbs),
    FIGURE(l2_gbs),
    FIGURE(l3_gbs),
    FIGURE(shared_l3_gbs),
    FIGURE(core_gbs),
    FIGURE(remote_core_gbs),
    FIGURE(l3_group_gbs),
    FIGURE(node_gbs),
    FIGURE(knee_gbs),
    FIGURE(remote_gbs),
    FIGURE(l3_bytes),
    FIGURE(core_read_gbs),
    FIGURE(node_read_gbs),
    FIGURE(barrier_ns),
    FIGURE(switch_ns),
    FIGURE(l1_ns),
    FIGURE(l2_ns),
    FIGURE(l3_ns),
    FIGURE(small_page_ns),
    FIGURE(increment_ns),
    FIGURE(shared_increment_ns),
    FIGURE(far_increment_ns),
    FIGURE(socket_increment_ns),
    GPU_FIGURE(bytes),
    GPU_FIGURE(l2_bytes),
    GPU_FIGURE(multiprocessors),
    GPU_FIGURE(gbs),
    GPU_FIGURE(peak_gbs),
    GPU_FIGURE(l2_gbs),
    GPU_FIGURE(gflops),
    GPU_FIGURE(f32_gflops),
    GPU_FIGURE(launch_ns),
    GPU_FIGURE(block_ns),
    FIELD_AS("gpu_reads_pageable", Profile, gpu.reads_pageable, FIELD_BOOL),
    FIELD_AS("link_gbs", Profile, gpu.link_gbs, FIELD_REAL),
    FIELD_AS("pageable_link_gbs", Profile, gpu.pageable_link_gbs, FIELD_REAL),
    {0}};

typedef struct {
  Field element;
  double *figures;
  int count;
} FigureList;

enum { LIST_COUNT = 5 };

static FigureList list_in(const Machine *machine, int number) {
  Profile *p = machine->profile;
  int pairs = machine->node_count * machine->node_count;
  const FigureList lists[LIST_COUNT] = {
      {ARRAY_OF("pair_gbs", double, FIELD_REAL), p->pair_gbs, pairs},
      {ARRAY_OF("latency_ns", double, FIELD_REAL), p->latency_ns, pairs},
      {ARRAY_OF("cpu_gflops", double, FIELD_REAL), p->cpu_gflops, machine->cpu_count},
      {ARRAY_OF("cpu_gbs", double, FIELD_REAL), p->cpu_gbs, machine->cpu_count},
      {ARRAY_OF("free_bytes", double, FIELD_WHOLE), p->free_bytes, machine->node_count}};
  return lists[number];
}

static json_t *json_of_concerns(const Machine *machine) {
  Concerns concerns = profile_concerns(machine);
  json_t *list = json_array();
  for (int i = 0; i < concerns.count; i++)
    json_array_append_new(list, json_pack("{ss so}", "id", concerns.list[i].id, "text",
                                          json_of_text(concerns.list[i].words.s)));
  return list;
}

json_t *json_of_profile(const Machine *machine) {
  json_t *document = json_document("profile", machine);
  json_object_set_new(document, "name", json_of_text(machine->name));
  json_object_update_new(document, fields_write(profile_fields, machine->profile));
  for (int i = 0; i < LIST_COUNT; i++) {
    FigureList list = list_in(machine, i);
    array_write(document, list.element, list.figures, list.count);
  }
  json_object_set_new(document, "concerns", json_of_concerns(machine));
  return document;
}

static bool is_figure(double value, const char *name, Error *error) {
  return isnan(value) || (value >= 1e-6 && value <= 1e12) ||
         fail(error, "\"%s\" is %g, and must be from 1e-6 to 1e12", name, value);
}

// The profiles of version 0.1 tell their threads only in their source.
static bool read_counts(const Machine *machine, Error *error) {
  Profile *profile = machine->profile;
  static const char phrase[] = ", with up to ";
  const char *told = strstr(profile->source, phrase);
  if (!profile->node_threads && told)
    profile->node_threads =
        (int)MIN(strtoul(told + strlen(phrase), NULL, 10),
                 (unsigned long)machine_cores_in_a_domain(machine, &machine->usable));
  if (profile->node_threads < 0) return fail(error, "\"node_threads\" is negative");
  if (profile->knee_threads < 0) return fail(error, "\"knee_threads\" is negative");
  if (profile->vector_bits && profile->vector_bits < 128)
    return fail(error, "\"vector_bits\" must be at least 128");
  return true;
}

static bool read_list(const json_t *document, FigureList list, Error *error) {
  bool good = array_read(document, list.element, list.figures, list.count, error);
  for (int i = 0; good && list.element.kind == FIELD_REAL && i < list.count; i++)
    good = is_figure(list.figures[i], list.element.name, error);
  return good;
}

// Only a profile that was written by hand has a topology.
static void note_misspelt_keys(const json_t *document, const Machine *machine, Notes *notes) {
  static const char *const of_machine[] = {"processor",       "line_bytes", "page_bytes",
                                           "huge_page_bytes", "distances",  "gpu_list"};
  if (!json_object_get(document, "topology")) return;
  const char *known[COUNT_OF(profile_fields) + LIST_COUNT + 1] = {"name", "machine"};
  int count = 2;
  for (const Field *field = profile_fields; field->name; field++) known[count++] = field->name;
  for (int i = 0; i < LIST_COUNT; i++) known[count++] = list_in(machine, i).element.name;
  note_misspellings(document, known, count, notes);
  note_misspellings(json_object_get(document, "machine"), of_machine, COUNT_OF(of_machine), notes);
}

static bool read_figures(const json_t *document, Machine *machine, Error *error) {
  Profile *profile = machine->profile = profile_create(machine->node_count);
  note_misspelt_keys(document, machine, &profile->misspellings);
  bool good = fields_read(profile_fields, document, profile, error) && read_counts(machine, error);
  for (const Field *field = profile_fields; good && field->name; field++)
    good = field->kind != FIELD_REAL ||
           is_figure(*(double *)((char *)profile + field->offset), field->name, error);
  for (int i = 0; good && i < LIST_COUNT; i++)
    good = read_list(document, list_in(machine, i), error);
  return good && (!isnan(profile->core_gbs) || fail(error, "it has no \"core_gbs\""));
}

static Machine *read_machine(const json_t *document, bool is_shipped, Error *error) {
  const char *kind = json_text_in(document, "kind"), *topology = json_text_in(document, "topology");
  const json_t *described = json_object_get(document, "machine");
  if (strcmp(kind, "profile") != 0)
    return error_set(error, "it is not a profile: its \"kind\" is %s", *kind ? kind : "missing"),
           NULL;
  if (!document_check_format(document, error)) return NULL;
  if (!*topology && !described)
    return error_set(error, "it has neither a \"topology\" nor a \"machine\""), NULL;
  if (!*topology) return machine_restore(described, error);
  Machine *machine =
      is_shipped ? machine_shipped(topology, error) : machine_synthetic(topology, error);
  if (!machine || !described || machine_amend(machine, described, error)) return machine;
  machine_free(machine);
  return NULL;
}

static Machine *read_profile(const json_t *document, const char *path, bool is_shipped,
                             Error *error) {
  Machine *machine = read_machine(document, is_shipped, error);
  if (!machine || !read_figures(document, machine, error)) {
    machine_free(machine);
    return NULL;
  }
  const char *name = json_string_value(json_object_get(document, "name"));
  snprintf(machine->name, sizeof machine->name, "%s", name ? name : basename(path));
  return machine;
}

Machine *profile_read(const json_t *document, const char *path, Error *error) {
  return read_profile(document, path, false, error);
}

static Machine *parse(const char *path, const char *content, bool is_shipped, Error *error) {
  json_t *document = document_parse(content, error);
  Machine *machine = document ? read_profile(document, path, is_shipped, error) : NULL;
  json_decref(document);
  if (machine)
    machine_make_model(machine);
  else
    error_set(error, "%s: %s", path, error->text);
  return machine;
}

static Machine *load(const char *path, Error *error) {
  char *content = file_read_text(path, 16 * (int64_t)MIB, error);
  Machine *machine = content ? parse(path, content, false, error) : NULL;
  free(content);
  return machine;
}

// A pipe can be read only once, so it is left to hwloc.
static bool holds_json(const char *path) {
  struct stat status;
  char start[256];
  const char *extension = strrchr(path, '.');
  if (extension && !strcasecmp(extension, ".json")) return true;
  return !stat(path, &status) && S_ISREG(status.st_mode) &&
         file_peek(*path == '/' ? "" : ".", path, start, sizeof start) &&
         start[strspn(start, " \t\r\n\xEF\xBB\xBF")] == '{';
}

static Machine *find_machine(const char *source, Error *error) {
  for (const char *const *entry = built_in_profiles; *entry; entry += 2)
    if (!strcasecmp(source, entry[0])) return parse(entry[0], entry[1], true, error);
  Machine *machine = holds_json(source) ? load(source, error) : machine_model(source, error);
  Text near = {""};
  for (const char *const *entry = built_in_profiles; *entry && !*near.s; entry += 2)
    near = text_suggestion(source, entry, 1);
  if (!machine) error_set(error, "%s%s", error->text, near.s);
  return machine;
}

const char *profile_shipped(int number) { return built_in_profiles[2 * (ptrdiff_t)number]; }

Text profile_shipped_line(int number) {
  Machine *machine = machine_named(profile_shipped(number), &(Error){""});
  int sockets = machine->group_count[LEVEL_PACKAGE];
  Text line = text("%-16s %s%s · %d NUMA nodes · %d cores", machine->name,
                   sockets > 1 ? text("%d x ", sockets).s : "", machine->processor,
                   machine->node_count, machine->group_count[LEVEL_CORE]);
  if (machine->gpu_count) text_add(&line, " · %d GPUs", machine->gpu_count);
  machine_free(machine);
  return line;
}

Machine *machine_named(const char *source, Error *error) {
  Machine *machine = find_machine(source, error);
  if (machine) machine->source = text_intern(source);
  return machine;
}

bool profile_save(const Machine *machine, const char *path, bool overwrite, Error *error) {
  json_t *document = json_of_profile(machine);
  char *content = json_dumps(document, JSON_INDENT(1) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(6));
  bool saved = file_write_whole(path, content, overwrite, error);
  free(content);
  json_decref(document);
  return saved;
}

// What tells one kind of machine from another. It is never shown, and must keep its spelling, or
// the profiles that are already saved would no longer be found.
static Text hardware_key(const Machine *machine) {
  int packages = machine->group_count[LEVEL_PACKAGE], cores = machine->group_count[LEVEL_CORE],
      usable = idset_count(&machine->usable);
  Text key =
      text("%s %d socket%s · %d node%s · %d core%s", machine->processor, packages, plural(packages),
           machine->node_count, plural(machine->node_count), cores, plural(cores));
  if (usable < machine->cpu_count)
    text_add(&key, " · %d/%d CPUs usable", usable, machine->cpu_count);
  else if (machine->cpu_count > cores)
    text_add(&key, " · %d CPUs", machine->cpu_count);
  text_add(&key, " %g", machine->limits.cpu_quota);
  return key;
}

// The caller frees it. NULL if there is no place for a cache.
static char *cache_path(const Machine *machine) {
  char *usable = idset_list(&machine->usable);
  Text hardware = hardware_key(machine);
  uint64_t key = 0;
  for (const char *at = hardware.s; *at; at++) key = random_bits(key, *at);
  for (const char *at = usable; *at; at++) key = random_bits(key, *at);
  for (Isa isa = 0; isa < ISA_COUNT; isa++) key = random_bits(key, machine->can.isa[isa]);
  key = random_bits(key, machine->cpus->llc_bytes);
  free(usable);
  const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
  bool given = cache && *cache == '/';
  if (!given && !home) return NULL;
  char *path;
  if (asprintf(&path, "%s%s/numawhy/%016" PRIx64 ".json", given ? cache : home,
               given ? "" : "/.cache", key) < 0)
    abort();
  return path;
}

char *profile_cache(const Machine *machine, Error *error) {
  char *path = cache_path(machine);
  if (!path) return error_set(error, "neither XDG_CACHE_HOME nor HOME is set"), NULL;
  for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
    *slash = '\0';
    mkdir(path, 0700); // if this fails, so does the saving
  }
  if (profile_save(machine, path, true, error)) return path;
  free(path);
  return NULL;
}

Profile *profile_from_cache(const Machine *machine) {
  char *path = cache_path(machine);
  Machine *cached = path ? load(path, &(Error){""}) : NULL;
  free(path);
  Profile *profile = cached && cached->node_count == machine->node_count ? cached->profile : NULL;
  if (profile) cached->profile = NULL;
  machine_free(cached);
  return profile;
}
