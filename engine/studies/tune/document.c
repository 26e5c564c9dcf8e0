// A tuning as JSON. docs/formats.md describes it.
#include "engine/studies/tune/tuning.h"

#include "engine/snapshot/codecs.h"
#include "engine/snapshot/document.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// With the counts that the command has by itself, where those are known.
static json_t *json_of_knobs(const Tuning *tuning, const Candidate *candidate) {
  Settings resolved = candidate->settings;
  if (candidate->shape.threads)
    settings_put(&resolved, KNOB_THREADS, text("%d", candidate->shape.threads).s);
  if (program_has_ranks(tuning->program))
    settings_put(&resolved, KNOB_RANKS, text("%d", candidate->shape.ranks).s);
  return knobs_codec.write(NULL, &resolved);
}

static json_t *json_of_candidate(const Tuning *tuning, const Candidate *candidate) {
  if (!candidate) return json_null();
  char *line = program_line(tuning->program, &candidate->settings);
  const Timings *timings =
      candidate->fate == FATE_FAILED ? &(Timings){0} : candidate_timings(candidate);
  Statistics measure = timings_measure(timings);
  json_t *object =
      json_pack("{so sb so so so so si so}", "knobs", json_of_knobs(tuning, candidate), "as_given",
                candidate == *tuning->list, "seconds", json_of_number(timings_seconds(timings)),
                "metric", json_of_number(tuning->metric ? measure.median : NAN), "spread",
                json_of_number(measure.spread), "gain",
                json_of_number(candidate_gain(tuning, candidate, *tuning->list)), "runs",
                candidate_runs(candidate), "line", json_of_text(line));
  json_object_set_new(object, "label", json_of_text(candidate_label(tuning, candidate).s));
  free(line);
  return object;
}

static json_t *json_of_result(const Tuning *tuning, const Candidate *candidate) {
  json_t *result = json_of_candidate(tuning, candidate);
  bool seen = tuning->runs && candidate->effect != EFFECT_UNSEEN; // a dry run only assumes effects
  json_object_update_new(
      result,
      json_pack("{sb so so so so}", "failed", candidate->fate == FATE_FAILED, "stopped_after",
                json_of_number(candidate->stopped_after), "took_effect",
                seen ? json_boolean(candidate->effect == EFFECT_SEEN) : json_null(), "threads_seen",
                json_of_id(candidate->seen.working ? candidate->seen.working : -1), "remark",
                json_of_text(*candidate->remark.s ? candidate->remark.s : NULL)));
  return result;
}

json_t *tuning_document(const Tuning *tuning) {
  TuningVerdict verdict = tuning_verdict(tuning);
  json_t *document = json_document("tune", tuning->program->machine), *results = json_array(),
         *notes = json_array(), *best = json_of_candidate(tuning, verdict.best);
  for (int i = 0; i < tuning->count; i++)
    if (!candidate_is_untried(tuning->list[i]) || !tuning->runs)
      json_array_append_new(results, json_of_result(tuning, tuning->list[i]));
  for (int i = 0; i < tuning->notes.count; i++)
    json_array_append_new(notes, json_of_text(tuning->notes.lines[i].s));
  const char *measure = !tuning->metric                   ? "seconds"
                        : tuning->metric->lower_is_better ? "lower_metric"
                                                          : "higher_metric";
  json_object_update_new(document,
                         json_pack("{ss si sf sb so so so so so so}", "by", measure, "runs",
                                   tuning->runs, "spent_seconds", tuning->spent, "complete",
                                   tuning->state == TUNING_COMPLETE && !tuning->out_of_time,
                                   "results", results, "best", best, "smallest",
                                   json_of_candidate(tuning, verdict.smallest), "lead",
                                   json_of_number(verdict.lead), "noise",
                                   json_of_number(verdict.noise), "notes", notes));
  json_object_set_new(document, "program",
                      json_of_text(basename(*tuning->program->invocation.program.list)));
  json_object_set_new(document, "summary",
                      json_of_text(verdict.best ? tuning_summary(tuning, &verdict).s : NULL));
  return document;
}
