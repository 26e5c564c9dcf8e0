#include "engine/snapshot/codecs.h"

#include "engine/snapshot/facts.h"

#include <math.h>
#include <stdlib.h>

static bool impossible(const char *name, Error *error) {
  return fail(error, "\"%s\" has an invalid value", name);
}

// A workload that is not listed, as one of a later version, keeps its name. Then all but its own
// fields can be shown.
static bool read_knob(Settings *settings, KnobId knob, const char *value, Error *error) {
  if (knob != KNOB_WORKLOAD || !*value || knob_choice(knob, value) >= 0)
    return settings_parse(settings, knob, value, error);
  settings_turn_to(settings, value);
  return true;
}

static json_t *write_stored_settings(const Document *document, const void *at) {
  const Settings *settings = at;
  json_t *object = json_object();
  (void)document;
  EACH_KNOB (knob)
    if (knob == KNOB_WORKLOAD || !settings_is_default(settings, knob))
      json_object_set_new(object, knobs[knob].name, json_of_text(settings_get(settings, knob)));
  if (settings->rebuilds) json_object_set_new(object, "rebuilds", json_integer(settings->rebuilds));
  return object;
}

// As the knob's choice is spelt, if it is one: 1e-6 rather than 1e-06.
static const char *spelling_of(KnobId knob, const json_t *number) {
  if (json_is_integer(number)) return text_intern(text("%lld", json_integer_value(number)).s);
  for (const Choice *choice = knobs[knob].choices; choice->name; choice++)
    if (strtod(choice->name, NULL) == json_real_value(number)) return choice->name;
  return text_intern(text("%.9g", json_real_value(number)).s);
}

// Knobs of a later version are passed over.
static bool read_settings(const Document *document, json_t *object, void *at, Error *error) {
  Settings *settings = at;
  (void)document;
  if (!json_is_object(object) && !json_is_null(object))
    return fail(error, "its knobs are not a JSON object");
  EACH_KNOB (knob) {
    const json_t *stored = json_object_get(object, knobs[knob].name);
    const char *value =
        json_is_number(stored) ? spelling_of(knob, stored) : json_string_value(stored);
    if (value && !read_knob(settings, knob, value, error)) return false;
  }
  settings->rebuilds = CLAMP(json_integer_value(json_object_get(object, "rebuilds")), 0, INT32_MAX);
  return true;
}

const Codec stored_settings_codec = {write_stored_settings, read_settings};

static json_t *write_workload(const Document *document, const void *settings) {
  (void)document;
  return json_of_text(settings_get(settings, KNOB_WORKLOAD));
}

static bool read_workload(const Document *document, json_t *name, void *settings, Error *error) {
  if (!json_is_string(name)) return impossible("workload", error);
  return read_knob(settings, KNOB_WORKLOAD, json_string_value(name), error) &&
         read_knob(&document->snapshot->asked, KNOB_WORKLOAD, json_string_value(name), error);
}

const Codec workload_codec = {write_workload, read_workload};

static json_t *json_of_knob(KnobId knob, const char *value) {
  int64_t count;
  double real;
  if (knobs[knob].usual && !knob_choice(knob, value)) value = knobs[knob].usual;
  if (knobs[knob].numeric && parse_count(value, &count)) return json_integer(count);
  if (knobs[knob].numeric && parse_real(value, &real)) return json_real(real);
  return json_of_text(value);
}

static json_t *write_knobs(const Document *document, const void *settings) {
  json_t *object = json_object();
  (void)document;
  EACH_FLAG_KNOB (knob)
    if (knob_is_offered(knob, settings))
      json_object_set_new(object, knobs[knob].name,
                          json_of_knob(knob, settings_get(settings, knob)));
  return object;
}

const Codec knobs_codec = {write_knobs, read_settings};

static json_t *write_own_metric(const Document *document, const void *rates) {
  const Workload *workload = settings_workload(&document->snapshot->asked);
  json_t *object = json_object();
  if (has_own_metric(workload))
    json_object_set_new(object, workload->metric->key, json_of_number(((const Rates *)rates)->own));
  return object;
}

static bool read_own_metric(const Document *document, json_t *object, void *rates, Error *error) {
  const Workload *workload = settings_workload(&document->snapshot->asked);
  const Field fields[] = {FIELD_AS(workload->metric->key, Rates, own, FIELD_REAL), {0}};
  return !has_own_metric(workload) || fields_read(fields, object, rates, error);
}

const Codec own_metric_codec = {write_own_metric, read_own_metric};

static json_t *write_verified(const Document *document, const void *verified) {
  return document->snapshot->unchecked ? json_null() : json_boolean(*(const bool *)verified);
}

static bool read_verified(const Document *document, json_t *value, void *verified, Error *error) {
  *(bool *)verified = json_is_true(value);
  document->snapshot->unchecked |= json_is_null(value);
  return json_is_null(value) || json_is_boolean(value) || impossible("verified", error);
}

const Codec verified_codec = {write_verified, read_verified};

static json_t *write_page_share(const Document *document, const void *shares) {
  return json_of_page_share(document->machine, *(double *const *)shares);
}

static bool read_page_share(const Document *document, json_t *object, void *at, Error *error) {
  double *shares = *(double **)at;
  const char *id;
  json_t *share;
  json_object_foreach (object, id, share) {
    int64_t number;
    int node = parse_count(id, &number) && number < ID_LIMIT
                   ? machine_node(document->machine, (int)number)
                   : -1;
    if (node < 0 || !json_is_number(share)) return impossible("page_share", error);
    shares[node] = json_number_value(share);
  }
  return true;
}

const Codec page_share_codec = {write_page_share, read_page_share};

static json_t *json_of_change(KnobId knob, const char *value) {
  return json_pack("{ss so}", "knob", knobs[knob].name, "value", json_of_text(value));
}

static json_t *write_advice(const Document *document, const void *at) {
  const Explanation *explanation = at;
  (void)document;
  if (!explanation->value) return json_null();
  json_t *advice = json_of_change(explanation->knob, explanation->value);
  if (explanation->second_value)
    json_object_set_new(advice, "and",
                        json_of_change(explanation->second_knob, explanation->second_value));
  if (explanation->gain > 0) json_object_set_new(advice, "gain", json_real(explanation->gain));
  return advice;
}

// Returns its value, or NULL.
static const char *read_change(json_t *change, KnobId *knob) {
  const char *name, *value;
  if (json_unpack(change, "{ss ss}", "knob", &name, "value", &value) || knob_named(name) == NO_KNOB)
    return NULL;
  *knob = knob_named(name);
  return text_intern(value);
}

static bool read_advice(const Document *document, json_t *advice, void *at, Error *error) {
  Explanation *explanation = at;
  (void)document, (void)error;
  explanation->value = read_change(advice, &explanation->knob);
  explanation->second_value =
      read_change(json_object_get(advice, "and"), &explanation->second_knob);
  explanation->gain = json_number_value(json_object_get(advice, "gain"));
  return true;
}

const Codec advice_codec = {write_advice, read_advice};

static json_t *write_facts(const Document *document, const void *at) {
  const Snapshot *snapshot = at;
  return snapshot->facts ? fields_write_in(document, snapshot->facts_kind->fields, snapshot->facts)
                         : json_object();
}

static bool read_facts(const Document *document, json_t *object, void *at, Error *error) {
  Snapshot *snapshot = at;
  facts_create(snapshot);
  return !snapshot->facts ||
         fields_read_in(document, snapshot->facts_kind->fields, object, snapshot->facts, error);
}

const Codec facts_codec = {write_facts, read_facts};
