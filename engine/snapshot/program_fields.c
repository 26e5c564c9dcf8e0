// The fields of what was sampled of a program. docs/formats.md describes them.
#include "engine/snapshot/codecs.h"
#include "engine/snapshot/snapshot_fields.h"

#include <math.h>

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and a member
#define PLACE(type, member, in, at_name, language_name)                                            \
  FIELD_AS(in, type, member.function, FIELD_STRING),                                               \
      FIELD_AS(at_name, type, member.at, FIELD_STRING),                                            \
      FIELD_AS(language_name, type, member.language, FIELD_NAME, language_names, RECORDED,         \
               .optional = true)
// NOLINTEND(bugprone-macro-parentheses)

static int each_node(const Machine *machine) { return machine->node_count; }

static const Field time_fields[] = {
    FIELD(ThreadTime, pid, FIELD_INT),     FIELD(ThreadTime, tid, FIELD_INT),
    FIELD(ThreadTime, cpu, FIELD_ID),      FIELD(ThreadTime, samples, FIELD_INT64),
    FIELD(ThreadTime, work, FIELD_REAL),   FIELD(ThreadTime, spin, FIELD_REAL),
    FIELD(ThreadTime, mpi, FIELD_REAL),    FIELD(ThreadTime, waiting, FIELD_REAL),
    FIELD(ThreadTime, asleep, FIELD_REAL), FIELD(ThreadTime, kernel, FIELD_REAL),
    FIELD(ThreadTime, serial, FIELD_REAL), {0}};

static void clear_time(const Machine *machine, void *thread) {
  (void)machine;
  *(ThreadTime *)thread = thread_time_unknown(&(ThreadTime){.cpu = -1});
}

static const Field hotspot_fields[] = {
    PLACE(Hotspot, place, "function", "at", "language"),
    FIELD(Hotspot, object, FIELD_STRING),
    FIELD(Hotspot, samples, FIELD_INT64),
    FIELD(Hotspot, share, FIELD_REAL),
    FIELD(Hotspot, serial, FIELD_BOOL),
    FIELD(Hotspot, bound, FIELD_NAME, bound_names, .optional = true),
    FIELD(Hotspot, streamed_gbs, FIELD_REAL),
    FIELD(Hotspot, vectorised, FIELD_REAL),
    FIELD(Hotspot, work, FIELD_REAL, RECORDED),
    FIELD(Hotspot, only_tid, FIELD_INT, RECORDED),
    FIELD(Hotspot, data_bytes, FIELD_REAL, RECORDED),
    FIELD(Hotspot, scattered, FIELD_REAL, RECORDED),
    FIELD(Hotspot, arithmetic, FIELD_REAL, RECORDED),
    FIELD(Hotspot, moving, FIELD_REAL, RECORDED),
    {0}};

static void clear_hotspot(const Machine *machine, void *hotspot) {
  (void)machine;
  *(Hotspot *)hotspot = unknown_hotspot;
}

static const Field program_array_fields[] = {
    FIELD_AS("", ProgramArray, view, FIELD_RECORD, array_fields, RECORDED),
    FIELD_AS("name", ProgramArray, view.name, FIELD_TEXT, OUTPUT, .optional = true),
    FIELD_AS("bytes", ProgramArray, view.bytes, FIELD_WHOLE, OUTPUT),
    PLACE(ProgramArray, allocated, "allocated_in", "allocated_at", "allocated_language"),
    PLACE(ProgramArray, first_touched, "first_touch_in", "first_touch_at", "first_touch_language"),
    FIELD(ProgramArray, first_touch_threads, FIELD_INT, .optional = true),
    FIELD(ProgramArray, user_threads, FIELD_INT, .optional = true),
    FIELD(ProgramArray, first_owner, FIELD_BOOL),
    FIELD(ProgramArray, processes, FIELD_INT),
    FIELD(ProgramArray, shared, FIELD_BOOL),
    FIELD(ProgramArray, share, FIELD_REAL),
    FIELD(ProgramArray, page_share, FIELD_CUSTOM, &page_share_codec, OUTPUT),
    FIELD(ProgramArray, page_share, FIELD_LIST,
          MACHINE_LIST(ProgramArray, page_share, each_node, FIELD_REAL), RECORDED),
    FIELD(ProgramArray, local, FIELD_REAL),
    FIELD(ProgramArray, samples, FIELD_INT64),
    FIELD(ProgramArray, touch_samples, FIELD_INT64),
    FIELD(ProgramArray, located_samples, FIELD_INT64),
    FIELD(ProgramArray, toucher, FIELD_LIST, FIXED_LIST(ProgramArray, toucher, FIELD_INT16),
          RECORDED),
    {0}};

static void clear_array(const Machine *machine, void *array) {
  *(ProgramArray *)array = program_array_unknown(machine->node_count);
}

static const Field sharing_fields[] = {PLACE(FalseSharing, place, "function", "at", "language"),
                                       FIELD(FalseSharing, variable, FIELD_STRING),
                                       FIELD(FalseSharing, threads, FIELD_INT),
                                       FIELD(FalseSharing, samples, FIELD_INT64),
                                       FIELD(FalseSharing, share, FIELD_REAL),
                                       {0}};

// What only the rules need.
static const Field evidence_fields[] = {
    FIELD(ProgramView, decoded, FIELD_BOOL),
    FIELD(ProgramView, scaling, FIELD_TEXT),
    FIELD(ProgramView, limit, FIELD_TEXT),
    FIELD(ProgramView, work_samples, FIELD_INT64),
    FIELD(ProgramView, mask, FIELD_SET),
    FIELD(ProgramView, idle_share, FIELD_REAL),
    FIELD(ProgramView, serial_middle, FIELD_REAL),
    FIELD(ProgramView, serial_in_turns, FIELD_BOOL),
    FIELD(ProgramView, repeated_faults, FIELD_REAL),
    FIELD(ProgramView, repeated_by_workers, FIELD_BOOL),
    FIELD(ProgramView, runs_commands, FIELD_BOOL),
    PLACE(ProgramView, serial_place, "serial_in", "serial_at", "serial_language"),
    PLACE(ProgramView, uneven_place, "uneven_in", "uneven_at", "uneven_language"),
    PLACE(ProgramView, repeated_place, "repeated_in", "repeated_at", "repeated_language"),
    FIELD(ProgramView, false_sharing, FIELD_RECORD, sharing_fields),
    FIELD_AS("unseen", ProgramView, unseen.lines, FIELD_LIST,
             COUNTED_LIST(ProgramView, unseen.lines, unseen.count, FIELD_TEXT)),
    {0}};

static const Field metric_fields[] = {FIELD(ProgramView, serial_share, FIELD_REAL, OUTPUT),
                                      FIELD(ProgramView, balance, FIELD_REAL, OUTPUT),
                                      FIELD(ProgramView, efficiency, FIELD_REAL, OUTPUT),
                                      {0}};

static const Field program_fields[] = {
    FIELD(ProgramView, sampler, FIELD_NAME, sampler_names, .optional = true),
    FIELD(ProgramView, attached, FIELD_BOOL),
    FIELD(ProgramView, hertz, FIELD_REAL),
    FIELD(ProgramView, samples, FIELD_INT64),
    FIELD(ProgramView, wall_seconds, FIELD_REAL),
    FIELD(ProgramView, cpu_seconds, FIELD_REAL),
    FIELD(ProgramView, peak_bytes, FIELD_WHOLE),
    FIELD(ProgramView, page_faults, FIELD_WHOLE),
    FIELD(ProgramView, exit_status, FIELD_ID),
    FIELD_AS("summary", ProgramView, verdict, FIELD_TEXT, .optional = true),
    FIELD(ProgramView, gain, FIELD_REAL),
    FIELD(ProgramView, cure, FIELD_TEXT, .optional = true),
    {"", FIELD_RECORD, .detail = metric_fields},
    FIELD(ProgramView, bound, FIELD_NAME, bound_names, .optional = true),
    FIELD_AS("helper_threads", ProgramView, helper_count, FIELD_INT),
    FIELD(ProgramView, threads, FIELD_LIST,
          HEAP_LIST(ProgramView, threads, thread_count, MOST_SAMPLED_THREADS, clear_time,
                    FIELD_RECORD, .detail = time_fields)),
    FIELD(ProgramView, hotspots, FIELD_LIST,
          &(const List){ELEMENT(ProgramView, hotspots, FIELD_RECORD, .detail = hotspot_fields),
                        .most = MOST_HOTSPOTS, .counted = true,
                        .count_offset = offsetof(ProgramView, hotspot_count),
                        .clear = clear_hotspot}),
    FIELD(ProgramView, arrays, FIELD_LIST,
          &(const List){ELEMENT(ProgramView, arrays, FIELD_RECORD, .detail = program_array_fields),
                        .most = MOST_PROGRAM_ARRAYS, .counted = true,
                        .count_offset = offsetof(ProgramView, array_count), .clear = clear_array}),
    {"", FIELD_RECORD, .detail = evidence_fields, RECORDED},
    {0}};

static json_t *write_program(const Document *document, const void *at) {
  const ProgramView *program = *(const ProgramView *const *)at;
  return program ? fields_write_in(document, program_fields, program) : json_null();
}

static bool read_program(const Document *document, json_t *object, void *at, Error *error) {
  if (json_is_null(object)) return true;
  ProgramView *program = *(ProgramView **)at = program_create(document->machine);
  if (!fields_read_in(document, program_fields, object, program, error)) return false;
  for (int i = 0; i < program->array_count * STRIP_CELLS; i++)
    if (program->arrays[i / STRIP_CELLS].view.node[i % STRIP_CELLS] >= program->node_count)
      return fail(error,
                  "an array of its program is on a NUMA node that its machine does not have");
  program_measure_mask(document->machine, program);
  program_derive(program);
  if (document->form == IN_RECORDING) return true;
  // The output has POP's metrics, but not all that they were derived from.
  program->serial_share = program->balance = program->efficiency = NAN;
  return fields_read_in(document, metric_fields, object, program, error);
}

const Codec program_codec = {write_program, read_program};
