#include "engine/launch/transcript.h"

#include <ctype.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_LINE = 64 * KIB, TAB_WIDTH = 8, ESCAPE = 27 };

// One that is longer counts as several.
typedef struct {
  char bytes[LONGEST_LINE + 1];
  size_t length;
  bool in_escape;    // of a colour or a cursor's move, which is left out
  bool after_return; // so the next line takes the place of the last, as in a progress bar
} Line;

struct Transcript {
  const regex_t *pattern;
  FILE *copy;
  Line open[STREAM_COUNT];
  pthread_mutex_t lock; // of what follows
  Printed printed;
  Text kept[TRANSCRIPT_LINES];
};

bool pattern_compile(regex_t *pattern, const char *written, Error *error) {
  TextStream posix;
  FILE *out = text_open(&posix);
  int brackets = 0;
  for (const char *at = written; *at; at++) {
    if (*at == '\\' && at[1] == 'd') {
      fputs(brackets ? "0-9" : "[0-9]", out);
      at++;
      continue;
    }
    if (*at == '\\' && at[1] && !brackets)
      fputc(*at++, out);
    else
      brackets += (*at == '[') - (*at == ']' && brackets);
    fputc(*at, out);
  }
  int failure = regcomp(pattern, text_close(&posix), REG_EXTENDED);
  free(posix.string);
  if (failure) regerror(failure, pattern, error->text, sizeof error->text);
  return !failure;
}

Transcript *transcript_create(const regex_t *pattern, FILE *copy) {
  Transcript *transcript = allocate(1, sizeof *transcript);
  transcript->pattern = pattern;
  transcript->copy = copy;
  transcript->printed.figure = NAN;
  pthread_mutex_init(&transcript->lock, NULL);
  return transcript;
}

void transcript_free(Transcript *transcript) { free(transcript); }

static bool is_digit(char letter) { return isdigit((unsigned char)letter); }

static bool separates_thousands(const char *at) {
  return *at == ',' && is_digit(at[-1]) && strspn(at + 1, "0123456789") == 3;
}

// Also as 1,234,567 and as Fortran's 1.5D+03.
static double first_number(const char *at, const char *end) {
  while (at < end && !is_digit(at[*at == '-' || *at == '.'])) at++;
  char number[64] = "";
  for (size_t length = 0; at < end && length + 1 < sizeof number; at++)
    if (!length || !separates_thousands(at)) number[length++] = (char)(*at == 'D' ? 'e' : *at);
  return *number ? strtod(number, NULL) : NAN;
}

static void match(const regex_t *pattern, const Line *line, Printed *printed) {
  regmatch_t parts[2];
  if (!pattern || regexec(pattern, line->bytes, COUNT_OF(parts), parts, 0)) return;
  double figure = parts[1].rm_so >= 0
                      ? first_number(line->bytes + parts[1].rm_so, line->bytes + parts[1].rm_eo)
                      : first_number(line->bytes + parts[0].rm_so, line->bytes + line->length);
  printed->matches++;
  printed->last_match = clock_now();
  if (!isnan(figure)) printed->figure = figure;
}

static void show(const Line *line, Text *shown) {
  static const char ellipsis[] = "…";
  size_t length = 0, room = sizeof shown->s - TAB_WIDTH - sizeof ellipsis;
  const char *at = line->bytes;
  for (; *at && length < room; at++) do
      shown->s[length++] = (char)(*at == '\t' ? ' ' : *at);
    while (*at == '\t' && length % TAB_WIDTH);
  memcpy(shown->s + length, *at ? ellipsis : "", *at ? sizeof ellipsis : 1);
}

static void end_line(Transcript *transcript, Line *line, bool by_return) {
  line->bytes[line->length] = '\0';
  if (line->length || !(line->after_return || by_return)) {
    pthread_mutex_lock(&transcript->lock);
    Printed *printed = &transcript->printed;
    printed->lines += !line->after_return || !printed->lines;
    show(line, &transcript->kept[(printed->lines - 1) % TRANSCRIPT_LINES]);
    match(transcript->pattern, line, printed);
    pthread_mutex_unlock(&transcript->lock);
  }
  line->after_return = by_return && (line->length || line->after_return);
  line->length = 0;
  line->in_escape = false;
}

void transcript_add(Transcript *transcript, int stream, const char *bytes, size_t count) {
  Line *line = &transcript->open[stream];
  if (transcript->copy && fwrite(bytes, 1, count, transcript->copy)) fflush(transcript->copy);
  for (const char *at = bytes; at < bytes + count; at++) {
    if (*at == '\n' || *at == '\r')
      end_line(transcript, line, *at == '\r');
    else if (line->in_escape || *at == ESCAPE)
      line->in_escape = !isalpha((unsigned char)*at);
    else if (*at)
      line->bytes[line->length++] = *at;
    if (line->length == LONGEST_LINE) end_line(transcript, line, false);
  }
}

void transcript_end(Transcript *transcript, int stream) {
  Line *line = &transcript->open[stream];
  if (line->length) end_line(transcript, line, false);
  line->after_return = false;
}

Printed transcript_printed(Transcript *transcript) {
  pthread_mutex_lock(&transcript->lock);
  Printed printed = transcript->printed;
  pthread_mutex_unlock(&transcript->lock);
  return printed;
}

bool transcript_line(Transcript *transcript, int back, Text *line) {
  pthread_mutex_lock(&transcript->lock);
  int64_t lines = transcript->printed.lines;
  bool kept = back >= 0 && back < MIN(lines, TRANSCRIPT_LINES);
  if (kept) *line = transcript->kept[(lines - 1 - back) % TRANSCRIPT_LINES];
  pthread_mutex_unlock(&transcript->lock);
  return kept;
}
