// From the sites to the arrays that a snapshot has: their names, their lines and their strips.
#include "engine/observe/sampler/arrays.h"
#include "engine/observe/sampler/names.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// A thread with less than this of what the busiest does is no user or toucher of an array.
static const double least_use = 0.05, least_touch = 0.125;

static void find_lines(const Binaries *binaries, Site *site) {
  if (site->line_count) return;
  const Symbol *variable = site->kind == BLOCK_STATIC ? symbol_at(binaries, site->key) : NULL;
  if (variable) {
    Variable found = {.name = plain_name(variable->name)};
    source_variables(binary_at(binaries, site->key), site->key, site->key + 1, INFINITY, &found, 1);
    site->lines->place = found.declared;
    site->names[site->line_count++] = found.name;
  } else if (site->kind == BLOCK_ALLOCATED) {
    site->line_count = source_lines(binaries, &site->allocation, site->lines, SITE_LINES);
  }
}

static const char *name_at(Site *site, int level) {
  if (!site->names[level])
    site->names[level] = text_intern(source_allocated_names(&site->lines[level]).s);
  return site->names[level];
}

static const char *line_at(const Site *site, int level) {
  return level < site->line_count ? site->lines[level].place.at : NULL;
}

// Arrays that all come from one helper, such as xmalloc, are told apart by who calls that.
static int telling_level(Site *const *sites, int count, Site *site) {
  const char *function = site->lines->place.function;
  int level =
      site->line_count > 1 && function && strcasestr(function, "alloc") && *name_at(site, 1);
  for (int i = 0; i < count; i++) {
    int common = 0;
    while (line_at(site, common) && line_at(site, common) == line_at(sites[i], common)) common++;
    if (line_at(site, common) && line_at(sites[i], common)) level = MAX(level, common);
  }
  return level && !*name_at(site, level) && *name_at(site, 0) ? 0 : level;
}

// allocate(a(n), b(n)) has a call for each name, in the same order.
static Text own_name(const Arrays *arrays, Site *site, int level) {
  const char *names = name_at(site, level);
  if (!strchr(names, ',')) return text("%s", names);
  int calls = 0, earlier = 0, count = 0;
  for (int i = 0; i < arrays->count; i++) {
    Site *other = arrays->sites[i];
    if (other->bytes < MIB && other != site) continue;
    find_lines(arrays->binaries, other);
    bool same_line = line_at(other, level) == line_at(site, level);
    calls += same_line;
    earlier += same_line && other->number < site->number;
  }
  Text own = {""};
  for (Text name; words_next(&names, &name);)
    if (count++ == earlier) own = name;
  return count == calls ? own : (Text){""};
}

static void name_array(const Arrays *arrays, int count, Site *site, ProgramArray *array) {
  static const char *const kinds[] = {[BLOCK_MAPPING] = "a memory mapping",
                                      [BLOCK_HEAP] = "the rest of the heap",
                                      [BLOCK_STACK] = "the main thread's stack",
                                      [BLOCK_FILE] = "mapped files or shared memory"};
  Text name = text("%s", site->temporary                             ? "temporary arrays"
                         : site->kind == BLOCK_MAPPING && !site->key ? "small mappings"
                         : !is_variable(site->kind)                  ? kinds[site->kind]
                                                                     : "");
  if (site->line_count) {
    int level = telling_level(arrays->sites, count, site);
    array->allocated = site->lines[level].place;
    name = own_name(arrays, site, level);
  }
  snprintf(array->view.name, sizeof array->view.name, "%s", name.s);
}

// The share of the array over which some lane other than the busiest has marks.
static double share_spanned_by_another(const Visitors *visitors) {
  const Mark *marks = visitors->marks, *last = marks + visitors->mark_count - 1, *first = marks,
             *other = marks + visitors->mark_count / 2;
  double whole = (double)last->offset - (double)first->offset;
  while (other < last && other->lane == counts_top(&visitors->lanes)) other++;
  while (first->lane != other->lane) first++;
  while (last->lane != other->lane) last--;
  return ((double)last->offset - (double)first->offset) / whole;
}

// Whether neighbouring marks are of different threads about as often as chance would have it. One
// thread that also goes over all of it on its own does not make it so.
static bool is_mixed(const Visitors *visitors, int threads) {
  int changes = 0;
  for (int i = 1; i < visitors->mark_count; i++)
    changes += visitors->marks[i].lane != visitors->marks[i - 1].lane;
  return threads > 1 && visitors->mark_count >= SAMPLES_FOR_A_PART + 2 * threads &&
         changes - threads > 0.5 * (1 - 1.0 / threads) * (visitors->mark_count - threads) &&
         share_spanned_by_another(visitors) > (threads > 2 ? 0.3 : 0.65);
}

// Each cell gets the thread of the nearest mark, if that is near. Returns whether they are mixed.
static bool draw_strip(Visitors *visitors, const Site *site, const int16_t *threads,
                       int16_t *cells) {
  int count = visitors->mark_count;
  if (!count) return false;
  marks_sort(visitors->marks, count);
  bool mixed =
      is_mixed(visitors, counts_lanes(&visitors->lanes, least_use) / MAX(site->processes, 1));
  // One fault may bring a huge page.
  double reach = fmax(site->extent * fmax(4.0 / count, 2.0 / STRIP_CELLS),
                      visitors == &site->touchers ? 1.1 * MIB : 0);
  const Mark *mark = visitors->marks, *last = mark + count - 1;
  for (int cell = 0; cell < STRIP_CELLS; cell++) {
    double middle = site->extent * (cell + 0.5) / STRIP_CELLS;
    while (mark < last && (double)mark[1].offset - middle <= middle - (double)mark->offset) mark++;
    if (fabs((double)mark->offset - middle) <= reach) cells[cell] = threads[mark->lane];
  }
  return mixed;
}

// Of a part; or, if none of its accesses was located, of the nearest parts that have some.
static double local_share_near(const Part *parts, int part) {
  int64_t located = 0, local = 0;
  for (int reach = 0; !located && reach < SITE_PARTS; reach++)
    for (int i = MAX(part - reach, 0); i <= MIN(part + reach, SITE_PARTS - 1); i++) {
      located += parts[i].located;
      local += parts[i].local;
    }
  return (double)local / (double)located;
}

// Samples weigh time, and remote accesses take longer. So a part of the array with more samples
// than the others counts for no more than they do. How many of them were located is chance, and
// does not change its weight.
static double local_share(const Part *parts) {
  double samples = 0, weights = 0, local = 0;
  for (int part = 0; part < SITE_PARTS; part++) samples += (double)parts[part].used;
  double most = fmax(samples / SITE_PARTS / 3, 2);
  for (int part = 0; part < SITE_PARTS; part++) {
    double weight = fmin((double)parts[part].used, most);
    weights += weight;
    local += weight * local_share_near(parts, part);
  }
  return local / weights;
}

static void place_pages(const Machine *machine, const Site *site, ProgramArray *array) {
  if (machine->node_count == 1) { // there is no other place
    array->page_share[0] = array->local = 1;
    memset(array->view.node, 0, sizeof array->view.node);
    return;
  }
  for (int part = 0; part < SITE_PARTS; part++) array->located_samples += site->parts[part].located;
  if (array->located_samples >= SAMPLES_FOR_A_PART) array->local = local_share(site->parts);
  double probes = 0;
  for (int node = 0; site->nodes && node < machine->node_count; node++)
    probes += site->node_probes[node];
  if (probes == 0) return;
  for (int node = 0; node < machine->node_count; node++)
    array->page_share[node] = site->node_probes[node] / probes;
  for (int cell = 0; cell < STRIP_CELLS; cell++) // a probe may have strayed into the next cell
    array->view.node[cell] = site->nodes[site->nodes[cell] < 0 && cell ? cell - 1 : cell];
}

// From its first mark to its last, once they are in order.
static double span_of(const Visitors *visitors) {
  int count = visitors->mark_count;
  return count ? (double)visitors->marks[count - 1].offset - (double)visitors->marks->offset : 0;
}

// One thread may be all that was seen of a parallel fill, unless it was seen all along the array.
static int count_touchers(const Site *site, const ProgramArray *array) {
  const Visitors *touchers = &site->touchers;
  // By the pages that each has touched: beside huge pages, a few small ones bring most of the
  // faults.
  LaneCounts pages = {allocate(touchers->lanes.length, sizeof(uint32_t)), touchers->lanes.length};
  double reach = fmax(2.0 * MIB, 8 * span_of(touchers) / MAX(touchers->mark_count, 1)), all = 0;
  for (const Mark *mark = touchers->marks; mark < touchers->marks + touchers->mark_count; mark++) {
    bool is_last = mark + 1 == touchers->marks + touchers->mark_count;
    uint32_t count =
        1 + (is_last ? 0
                     : (uint32_t)(fmin((double)mark[1].offset - (double)mark->offset, reach) /
                                  (4 * KIB)));
    if (mark->lane < pages.length) pages.of[mark->lane] += count;
    all += count;
  }
  int top = counts_top(&pages), count = counts_lanes(&touchers->lanes, least_touch);
  if (top >= 0)
    count = touchers->mark_count >= SAMPLES_FOR_A_PART && pages.of[top] >= 0.85 * all
                ? MIN(count, array->processes)
                : MAX(count, counts_lanes(&pages, least_touch) * array->processes);
  free(pages.of);
  bool doubtful = count <= array->processes && array->user_threads > count &&
                  span_of(&site->touchers) < 0.55 * span_of(&site->users);
  return doubtful ? 0 : count;
}

static CodePlace touch_place(const Arrays *arrays, const Site *site) {
  int most = 0;
  for (int i = 1; i < TOUCH_PLACES; i++)
    if (site->touch_places[i].count > site->touch_places[most].count) most = i;
  return source_place(arrays->binaries, &site->touch_places[most].frames);
}

// The allocation whose pages fault most often, beyond the once that each must.
static CodePlace repeated_place(const Arrays *arrays, bool *by_worker) {

  const Site *most = NULL;
  for (int i = 0; i < arrays->count; i++) {
    const Site *site = arrays->sites[i];
    if (site->kind == BLOCK_ALLOCATED && site->repeats &&
        site->touchers.samples > (most ? most->touchers.samples : 0))
      most = site;
    *by_worker |= site->by_worker && site->repeats;
  }
  if (!most) return (CodePlace){0};

  SourceLine lines[SITE_LINES];
  int count = source_lines(arrays->binaries, &most->allocation, lines, SITE_LINES);
  for (int level = 0; level < count; level++) // rather the line that names it than a helper's
    if (*source_allocated_names(&lines[level]).s) return lines[level].place;
  return count ? lines->place : (CodePlace){0};
}

void arrays_report(Arrays *arrays, const Machine *machine, const int16_t *threads,
                   ProgramView *program) {
  int count = program->array_count = arrays_rank(arrays);
  for (int i = 0; i < count; i++) find_lines(arrays->binaries, arrays->sites[i]);
  for (int i = 0; i < count; i++) {
    Site *site = arrays->sites[i];
    ProgramArray *array = &program->arrays[i];
    *array = program_array_unknown(machine->node_count);
    name_array(arrays, count, site, array);
    array->view.bytes = site->bytes;
    array->first_owner = site->inferred;
    array->processes = MAX(site->processes, 1);
    array->samples = site->users.samples + site->lone_samples;
    if (program->decoded) array->share = (double)array->samples / (double)program->work_samples;
    array->user_threads = counts_lanes(&site->users.lanes, least_use);
    // If only its fill was seen, its real uses are too quick to be sampled.
    if (program->team > 1 && !site->was_shared && !site->repeats &&
        (double)site->filling_samples > 0.7 * (double)array->samples)
      array->user_threads = 0;
    else
      array->shared = draw_strip(&site->users, site, threads, array->view.thread);
    // If it is always reached through an index that was loaded, no thread has a part of its own.
    array->shared |= array->user_threads > array->processes &&
                     site->users.samples >= SAMPLES_FOR_A_PART &&
                     site->users.offered < site->users.samples / 10 / array->processes;
    for (int cell = 0; array->shared && cell < STRIP_CELLS; cell++)
      array->view.thread[cell] = EVERY_THREAD;
    place_pages(machine, site, array);
    // What was touched of a whole region says nothing about any one array in it.
    if (!site->key) continue;
    array->touch_samples = site->touchers.samples;

    array->first_touched = touch_place(arrays, site);
    draw_strip(&site->touchers, site, threads, array->toucher);
    array->first_touch_threads = count_touchers(site, array);
  }
  program->repeated_place = repeated_place(arrays, &program->repeated_by_workers);
}
