#include "engine/observe/sampler/sweeps.h"

#include <math.h>

enum { BINS = 64, BINS_AN_OCTAVE = 4, PEAK_BINS = 4, MOST_STREAMS = 16 };
static const double slowest_gbs = 1.0 / 64, longest_pair_seconds = 0.025;

struct Stream {
  const Site *site;
  uint32_t pairs, speeds[BINS]; // those that went forward, by their speed
};

// NULL if there is no more room.
static Stream *stream_of(Sweeps *sweeps, const Site *site) {
  for (int i = 0; i < sweeps->stream_count; i++)
    if (sweeps->streams[i].site == site) return &sweeps->streams[i];
  if (sweeps->stream_count == MOST_STREAMS || sweeps->pairs < PEAK_BINS) return NULL;
  sweeps->streams = reallocate(sweeps->streams, sweeps->stream_count + 1, sizeof(Stream));
  sweeps->streams[sweeps->stream_count] = (Stream){site};
  return &sweeps->streams[sweeps->stream_count++];
}

static void add_pair(Sweeps *sweeps, const Use *use, uint64_t before, double seconds) {
  sweeps->jumps += use->stalls;
  sweeps->jumps_forward += use->stalls && use->address > before;
  Stream *stream = stream_of(sweeps, use->site);
  if (!stream || stream->pairs == UINT32_MAX) return;
  stream->pairs++;
  double bin =
      BINS_AN_OCTAVE * log2(1e-9 * (double)(use->address - before) / seconds / slowest_gbs);
  if (use->address > before && bin >= 0 && bin < BINS) stream->speeds[(int)bin]++;
}

void sweeps_add(Sweeps *sweeps, Trace *last, const Sample *sample, double least_bytes) {
  enum { MOST_MISSES = 2 };
  double now = sample->event->time;
  Trace next = {sweeps};
  bool paired = false;
  if (last->sweeps != sweeps) last->count = 0;
  for (const Use *use = sample->uses; use < sample->uses + sample->use_count; use++) {
    if (use->block_bytes < least_bytes || use->vague) continue;
    next.seen[next.count++] = (Sighting){use->block, use->address, now};
    for (Sighting *seen = last->seen; seen < last->seen + last->count; seen++) {
      if (seen->block != use->block || now - seen->time > longest_pair_seconds) continue;
      add_pair(sweeps, use, seen->address, now - seen->time);
      seen->misses = MOST_MISSES;
      paired = true;
    }
  }
  for (Sighting *seen = last->seen; seen < last->seen + last->count && next.count < MOST_USES;
       seen++)
    if (seen->misses++ < MOST_MISSES && now - seen->time <= longest_pair_seconds)
      next.seen[next.count++] = *seen;
  sweeps->pairs += paired;
  *last = next;
}

// A sweep gives nearly the same speed each time, except where it begins again. Else 0.
static double speed_of(const Stream *stream) {
  double all = 0, peak = 0, centre = 0;
  for (int bin = 0; bin < BINS; bin++) {
    double count = 0, sum = 0;
    for (int near = bin; near < MIN(bin + PEAK_BINS, BINS); near++) {
      count += stream->speeds[near];
      sum += (near + 0.5) * stream->speeds[near];
    }
    all += stream->speeds[bin];
    if (count > peak) centre = sum / count;
    peak = fmax(peak, count);
  }
  bool is_sweep = peak >= 20 && peak >= 0.65 * all && peak >= 0.25 * stream->pairs;
  return is_sweep ? slowest_gbs * exp2(centre / BINS_AN_OCTAVE) : 0;
}

// An array that is seldom seen belongs to another of its loops.
double sweeps_gbs(const Sweeps *sweeps) {
  double gbs = 0;
  for (const Stream *stream = sweeps->streams; stream < sweeps->streams + sweeps->stream_count;
       stream++)
    if (stream->pairs >= 0.2 * (double)sweeps->pairs) gbs += speed_of(stream);
  return gbs > 0 ? gbs : NAN;
}

bool sweeps_creep(const Sweeps *sweeps) {
  return (double)sweeps->jumps_forward > 0.75 * (double)sweeps->jumps;
}
