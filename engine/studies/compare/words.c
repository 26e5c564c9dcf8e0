// Words for the parts of a comparison's document, which may have come from a file.
#include "engine/studies/compare/compare.h"

#include <math.h>
#include <string.h>

static const char *file_name(const json_t *document, double index) {
  return json_text_in(index >= 0 ? json_array_get(json_object_get(document, "files"), (size_t)index)
                                 : NULL,
                      "name");
}

Text comparison_holders(const json_t *document, const json_t *value) {
  enum { MOST_NAMED = 4 };
  const json_t *files = json_object_get(value, "files");
  size_t count = json_array_size(files), named = count > MOST_NAMED ? MOST_NAMED - 1 : count;
  Text names = {""};
  for (size_t i = 0; i < named; i++)
    text_join(&names, ", ",
              file_name(document, (double)json_integer_value(json_array_get(files, i))));
  if (named < count) text_add(&names, " and %zu more", count - named);
  return names;
}

Text comparison_change(const json_t *value) {
  double change = json_number_in(value, "change");
  return isnan(change) ? text("?") : text("%+.0f%%", round(100 * change) + 0.0);
}

bool comparison_is_worse(const json_t *judged) {
  return words_hold("missing slower wrong", json_text_in(judged, "verdict"));
}

bool comparison_stands_out(const json_t *judged) {
  return comparison_is_worse(judged) ||
         words_hold("faster unclear", json_text_in(judged, "verdict"));
}

bool comparison_is_unclear(const json_t *judged) {
  return !strcmp(json_text_in(judged, "verdict"), "unclear");
}

bool comparison_is_of_pair(const json_t *document) {
  return json_array_size(json_object_get(document, "files")) == 2;
}

Extent comparison_extent(const json_t *figure) {
  Extent extent = {NAN, NAN};
  EACH_IN (judged, figure, "values")
    extent = (Extent){fmin(extent.lowest, json_number_in(judged, "value")),
                      fmax(extent.highest, json_number_in(judged, "value"))};
  return extent;
}

Text comparison_file_text(const json_t *document, const json_t *file) {
  Text words = text("%.120s", json_text_in(file, "path"));
  const char *source = json_text_in(file, "source"), *date = json_text_in(file, "date");
  if (!strcmp(json_text_in(document, "of"), "profile"))
    return text("%s: %s", words.s, *source ? source : "its source is not given");
  text_add(&words, ": %s%s%s", source, *source ? " on " : "", json_text_in(file, "host"));
  if (*date) text_add(&words, ", %s", date);
  return words;
}

Text comparison_outlier_text(const json_t *figure, const json_t *judged) {
  Text words = text("%.80s:", json_text_in(figure, "name"));
  double change = json_number_in(judged, "change");
  if (!isnan(change))
    text_add(&words, " %s %s, which is %s %s the median of %s.",
             figure_text(json_number_in(judged, "value")).s, json_text_in(figure, "unit"),
             percent_text(fabs(change)).s, change < 0 ? "below" : "above",
             figure_text(json_number_in(figure, "reference")).s);
  else
    text_add(&words, " no figure.");
  return words;
}
