#include "engine/base/text.h"

#include <ctype.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

// What does not fit ends with "...", after a whole letter.
static void append(Text *to, size_t used, const char *format, va_list arguments) {
  size_t room = sizeof to->s - used, end = sizeof to->s - sizeof "...";
  if (vsnprintf(to->s + used, room, format, arguments) < (int)room) return;
  while (end && (to->s[end] & 0xc0) == 0x80) end--;
  memcpy(to->s + end, "...", sizeof "...");
}

Text text(const char *format, ...) {
  Text result;
  va_list arguments;
  va_start(arguments, format);
  append(&result, 0, format, arguments);
  va_end(arguments);
  return result;
}

void text_add(Text *to, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  append(to, strlen(to->s), format, arguments);
  va_end(arguments);
}

void text_join(Text *to, const char *separator, const char *item) {
  text_add(to, "%s%s", to->s[0] ? separator : "", item);
}

static int compare_strings(const void *a, const void *b) { return strcmp(a, b); }

static const char *find_or_copy(TextPool *pool, const char *string) {
  const char **found = tfind(string, &pool->tree, compare_strings);
  if (found) return *found;
  char *copy = strdup(string);
  if (!copy || !tsearch(copy, &pool->tree, compare_strings)) out_of_memory();
  return copy;
}

const char *text_intern(const char *string) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static TextPool pool;
  pthread_mutex_lock(&lock);
  const char *lasting = find_or_copy(&pool, string);
  pthread_mutex_unlock(&lock);
  return lasting;
}

const char *text_keep(TextPool *pool, const char *string) {
  if (!string) return NULL;
  return pool ? find_or_copy(pool, string) : text_intern(string);
}

void text_pool_free(TextPool *pool) {
  tdestroy(pool->tree, free);
  pool->tree = NULL;
}

FILE *text_open(TextStream *stream) {
  stream->file = open_memstream(&stream->string, &stream->length);
  if (!stream->file) out_of_memory();
  return stream->file;
}

char *text_close(TextStream *stream) {
  if (fclose(stream->file) || !stream->string) out_of_memory();
  return stream->string;
}

const char *text_close_interned(TextStream *stream) {
  const char *lasting = text_intern(text_close(stream));
  free(stream->string);
  return lasting;
}

bool words_hold(const char *list, const char *word) {
  size_t length = strlen(word);
  for (const char *at = list; length && at && (at = strstr(at, word)); at++)
    if ((at == list || strchr(" ,", at[-1])) && strchr(" ,", at[length])) return true;
  return false;
}

const char *words_with(const char *list, const char *word) {
  TextStream longer;
  fprintf(text_open(&longer), "%s%s%s", list ? list : "", list ? "," : "", word);
  return text_close_interned(&longer);
}

bool words_next(const char **list, Text *word) {
  if (!*list) return false;
  *list += strspn(*list, " ,");
  size_t length = strcspn(*list, " ,");
  *word = text("%.*s", (int)length, *list);
  *list += length;
  return length;
}

enum { LONGEST_WORD = 32 };

// Letters to add, drop, change or swap, whatever their case.
static int edit_distance(const char *a, const char *b) {
  int rows = (int)strlen(a), columns = (int)strlen(b), cost[LONGEST_WORD][LONGEST_WORD];
  if (rows >= LONGEST_WORD || columns >= LONGEST_WORD) return LONGEST_WORD;
  for (int i = 0; i <= rows; i++) {
    for (int j = 0; j <= columns; j++) {
      int best = i + j;
      if (i && j) {
        best = cost[i - 1][j - 1] + (strncasecmp(a + i - 1, b + j - 1, 1) != 0);
        best = MIN(best, 1 + MIN(cost[i - 1][j], cost[i][j - 1]));
      }
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        best = MIN(best, cost[i - 2][j - 2] + 1);
      cost[i][j] = best;
    }
  }
  return cost[rows][columns];
}

Text text_suggestion(const char *word, const char *const *candidates, int count) {
  size_t length = strlen(word);
  int nearest = length > 4 ? 3 : 2;
  Text suggestion = {""};
  for (int i = 0; i < count; i++) {
    bool begins = length >= 3 && !strncasecmp(word, candidates[i], length);
    int distance = begins ? 1 : edit_distance(word, candidates[i]);
    if (distance >= nearest) continue;
    nearest = distance;
    suggestion = text(" (did you mean %s?)", candidates[i]);
  }
  return suggestion;
}

Text figure_text(double value) {
  if (isnan(value)) return text("?");
  if (value > 0 && value < 0.0995) return text("%.2g", value);
  return text("%.*f", value >= 99.95 || value == 0 ? 0 : value >= 9.995 ? 1 : 2, value);
}

Text percent_text(double share) { return isnan(share) ? text("?") : text("%.0f%%", 100 * share); }

Text bytes_text(double bytes) {
  static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  if (isnan(bytes)) return text("?");
  int unit = 0;
  for (; bytes >= 999.5 && unit + 1 < COUNT_OF(units); unit++) bytes /= 1024;
  return text("%.3g %s", bytes, units[unit]);
}

Text seconds_text(double seconds) {
  static const char *const units[] = {"s", "ms", "us", "ns"};
  if (isnan(seconds)) return text("?");
  int unit = 0;
  for (; seconds < 1 && unit + 1 < COUNT_OF(units); unit++) seconds *= 1000;
  return text("%s %s", figure_text(seconds).s, units[unit]);
}

Text count_text(int64_t count) {
  Text digits = text("%" PRId64, count), grouped = {""};
  for (const char *digit = digits.s; *digit; digit++)
    text_add(&grouped, "%c%s", *digit, digit[1] && strlen(digit) % 3 == 1 ? "," : "");
  return grouped;
}

// Reads a decimal number without a sign, and returns what follows it, or NULL.
static const char *read_number(const char *string, double *value) {
  char *rest;
  *value = strtod(string, &rest);
  bool plain = (isdigit((unsigned char)*string) || *string == '.') &&
               strspn(string, "0123456789.eE+-") >= (size_t)(rest - string);
  return plain && rest > string && isfinite(*value) ? rest : NULL;
}

bool parse_real(const char *string, double *value) {
  const char *rest = read_number(string + (*string == '-'), value);
  if (*string == '-') *value = -*value;
  return rest && !*rest;
}

static bool to_count(double value, int64_t *count) {
  if (value != floor(value) || value > 0x1p62) return false;
  *count = (int64_t)value;
  return true;
}

// 1 for k, 2 for M, and so on, in either case; 0 for any other letter.
static int prefix_power(char letter) {
  static const char prefixes[] = "KMGTP";
  const char *prefix = letter ? strchr(prefixes, toupper((unsigned char)letter)) : NULL;
  return prefix ? (int)(prefix - prefixes) + 1 : 0;
}

// 1.1 has no exact binary form, but 1.1k is a whole number.
static double scaled(double value, double base, int power) {
  double product = value * pow(base, power), whole = round(product);
  return power && fabs(product - whole) <= 2 * DBL_EPSILON * whole ? whole : product;
}

bool parse_count(const char *string, int64_t *count) {
  double value, power = 1;
  const char *rest = read_number(string, &value);
  if (rest && prefix_power(*rest))
    return !rest[1] && to_count(scaled(value, 1000, prefix_power(*rest)), count);
  if (rest && *rest == '^') rest = read_number(rest + 1, &power);
  return rest && !*rest && to_count(pow(value, power), count);
}

bool parse_bytes(const char *string, int64_t *bytes) {
  double value;
  const char *unit = read_number(string, &value);
  if (!unit) return false;
  unit += *unit == ' ';
  int power = prefix_power(*unit);
  bool binary = power && !strcasecmp(unit + 1, "iB");
  if (!binary && strcasecmp(unit + (power > 0), "B") != 0) return false;
  return to_count(floor(scaled(value, binary ? 1024 : 1000, power)), bytes);
}

bool parse_seconds(const char *string, double bare_unit, double *seconds) {
  static const struct {
    const char *name;
    double seconds;
  } units[] = {{"ms", 1e-3}, {"s", 1}, {"sec", 1}, {"m", 60}, {"min", 60}, {"h", 3600}};
  double value, unit = NAN;
  const char *rest = read_number(string, &value);
  if (!rest) return false;
  if (!*rest) unit = bare_unit;
  rest += *rest == ' ';
  for (int i = 0; i < COUNT_OF(units); i++)
    if (!strcmp(rest, units[i].name)) unit = units[i].seconds;
  if (!isfinite(value * unit)) return false;
  *seconds = value * unit;
  return true;
}

int parse_product(const char *string, int64_t *factors, int most) {
  for (int count = 0; count < most; count++) {
    int length = (int)strcspn(string, "xX");
    if (!parse_count(text("%.*s", length, string).s, &factors[count]) || !factors[count]) break;
    if (!string[length]) return count + 1;
    string += length + 1;
  }
  return 0;
}
