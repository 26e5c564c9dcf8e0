// From a diagnosis's document back to a snapshot, as far as the map and the program's views need.
#include "engine/studies/diagnosis/diagnosis.h"

#include "engine/snapshot/codecs.h"
#include "engine/snapshot/snapshot_fields.h"

#include <string.h>

static const Field process_fields[] = {FIELD(ProcessView, pid, FIELD_INT),
                                       FIELD(ProcessView, name, FIELD_TEXT),
                                       FIELD(ProcessView, target, FIELD_BOOL),
                                       FIELD(ProcessView, allocation, FIELD_SET),
                                       {0}};

static const Field look_fields[] = {FIELD(Snapshot, page_share, FIELD_CUSTOM, &page_share_codec),
                                    FIELD(Snapshot, program, FIELD_CUSTOM, &program_codec),
                                    {0}};

static bool is_on(const Machine *machine, const json_t *process) {
  return !strcmp(json_text_in(process, "host"), machine->name);
}

static bool read_process(const Document *document, const json_t *object, Error *error) {
  Snapshot *look = document->snapshot;
  ProcessView *process = &look->processes[look->process_count++];
  *process = process_unknown(document->machine);
  if (!fields_read_in(document, process_fields, object, process, error)) return false;
  EACH_IN (busy, object, "busy_threads") {
    ThreadView *thread = &look->threads[look->thread_count++];
    thread->process = look->process_count - 1;
    thread->busy = true;
    if (!fields_read_in(document, thread_place_fields, busy, thread, error)) return false;
  }
  return true;
}

Snapshot *diagnosis_read_look(const Machine *machine, const json_t *document, Error *error) {
  int processes = 0, threads = 0;
  EACH_IN (process, document, "processes") {
    if (!is_on(machine, process)) continue;
    processes++;
    threads += (int)json_array_size(json_object_get(process, "busy_threads"));
  }
  Snapshot *unknown = snapshot_create(machine, 0, 0),
           *look = snapshot_blank(machine, unknown, processes, threads);
  snapshot_free(unknown);
  look->progress = 1;
  Document form = {IN_RESULT, machine, look};
  bool good = fields_read_in(&form, look_fields, document, look, error);
  EACH_IN (process, document, "processes")
    good = good && (!is_on(machine, process) || read_process(&form, process, error));
  if (!good) {
    snapshot_free(look);
    return NULL;
  }
  snapshot_count_threads(look);
  return look;
}
