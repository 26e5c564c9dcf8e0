#include "engine/observe/sampler/sharing.h"

#include "engine/observe/sampler/names.h"
#include "engine/observe/sampler/source.h"

#include <stdlib.h>

enum { LINES = 2048, LEAST_HANDOVERS = 10 };
static const double together_seconds = 0.025;

// A line that is sampled often keeps its place. Those of a sweep push each other out.
typedef struct {
  int pid;
  uint64_t address;
  int64_t weight, samples;
  int64_t apart, overlapping; // how often the next writer wrote other bytes, and the same
  int last_lane;
  uint64_t last_bytes; // a bit for each
  double last_time;
  uint64_t lanes; // a bit for each, by its last six bits
  Code code, variable;
} Line;

struct Sharing {
  Line lines[LINES];
};

Sharing *sharing_create(void) { return allocate(1, sizeof(Sharing)); }

void sharing_free(Sharing *sharing) { free(sharing); }

static uint64_t line_of(const MemoryAccess *access) {
  return access->address / CACHE_LINE * CACHE_LINE;
}

static uint64_t bytes_written(const Accesses *accesses, uint64_t line) {
  uint64_t written = 0;
  for (const MemoryAccess *access = accesses->list; access < accesses->list + accesses->count;
       access++)
    if (access->writes && line_of(access) == line)
      written |= (access->bytes < CACHE_LINE ? (1ULL << access->bytes) - 1 : ~0ULL)
                 << access->address % CACHE_LINE;
  return written;
}

static void count(Line *line, const Sample *sample, uint64_t written) {
  int lane = sample->lane->index;
  if (line->samples && lane != line->last_lane &&
      sample->event->time - line->last_time < together_seconds)
    ++*(written & line->last_bytes ? &line->overlapping : &line->apart);
  line->weight++;
  line->samples++;
  line->lanes |= 1ULL << lane % MOST_SHARING_THREADS;
  line->last_lane = lane;
  line->last_bytes = written;
  line->last_time = sample->event->time;
  if ((line->samples & (line->samples - 1)) == 0) // the commonest is the likeliest
    line->code = sample->around->previous ? sample->around->previous : sample->frames.code[0];
}

void sharing_add(Sharing *sharing, const Images *images, const Sample *sample) {
  const Accesses *accesses = &sample->accesses;
  int pid = sample->event->pid;
  for (const MemoryAccess *access = accesses->list; access < accesses->list + accesses->count;
       access++) {
    uint64_t address = line_of(access),
             written = access->at_hand && !access->vague ? bytes_written(accesses, address) : 0;
    if (!written) continue;
    Line *line = &sharing->lines[(address / CACHE_LINE + 977ULL * (unsigned)pid) % LINES];
    if (line->pid != pid || line->address != address) {
      if (--line->weight > 0) return;
      *line = (Line){pid, address, .variable = images_code(images, access->address)};
    }
    count(line, sample, written);
    return;
  }
}

void sharing_report(const Sharing *sharing, const Binaries *binaries, ProgramView *program) {
  FalseSharing *found = &program->false_sharing;
  const Line *worst = NULL;
  uint64_t lanes = 0;
  for (const Line *line = sharing->lines; line < sharing->lines + LINES; line++) {
    if (line->apart < LEAST_HANDOVERS || line->apart < 4 * line->overlapping ||
        line->apart < line->samples / 10)
      continue;
    found->samples += line->samples;
    lanes |= line->lanes;
    if (!worst || line->samples > worst->samples) worst = line;
  }
  if (program->decoded && program->work_samples >= SAMPLES_FOR_TIME)
    found->share = (double)found->samples / (double)program->work_samples;
  if (!worst) return;
  const Symbol *variable = symbol_at(binaries, worst->variable);
  found->place = source_place_of(binaries, worst->code, true);
  found->variable = variable ? plain_name(variable->name) : NULL;
  found->threads = __builtin_popcountll(lanes);
}
