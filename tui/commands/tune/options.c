#include "tui/commands/tune/options.h"

#include <string.h>

enum { HIGHEST_STATUS = 255 };

bool request_statuses(const Request *request, IdSet *statuses, Error *error) {
  const char *written = request->given[OPTION_OK_STATUS];
  *statuses = idset_of(0);
  if (!written || (idset_parse(written, statuses) && idset_count(statuses) &&
                   idset_next(statuses, HIGHEST_STATUS) < 0))
    return true;
  return fail(error, "--ok-status %s: expected statuses from 0 to 255, such as 0,1", written);
}

static bool mentions(const char *pattern, const char *words) {
  regex_t wanted;
  regcomp(&wanted, words, REG_EXTENDED | REG_ICASE | REG_NOSUB);
  bool found = !regexec(&wanted, pattern, 0, NULL, 0);
  regfree(&wanted);
  return found;
}

// A pattern usually holds the figure's label, and that often tells the direction.
bool request_direction(const Request *request, Metric *metric, Error *error) {
  const char *pattern = request->given[OPTION_METRIC], *better = request->given[OPTION_BETTER];
  if (better) {
    metric->lower_is_better = !strcmp(better, "lower");
    return metric->lower_is_better || !strcmp(better, "higher") ||
           fail(error, "--better %s: expected higher or lower", better);
  }
  bool is_time = mentions(pattern, "time|elapsed|latency"),
       is_rate = mentions(pattern, "/s(ec)?\\b|flops|\\b(fom|rate|throughput|bandwidth)\\b");
  metric->lower_is_better = is_time;
  return is_time != is_rate || fail(error, "--metric needs --better higher or --better lower");
}
