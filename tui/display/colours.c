#include "tui/display/colours.h"

#include "engine/base/text.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { CUBE = 16, GREYS = 232, COLOURS = 256 };

// Channel 0 is red, 1 green and 2 blue.
static int channel(int colour, int which) {
  if (colour >= GREYS) return 8 + 10 * (colour - GREYS);
  int level = (colour - CUBE) / (which == 0 ? 36 : which == 1 ? 6 : 1) % 6;
  return level ? 55 + 40 * level : 0;
}

static int nearest(long rgb) {
  int best = CUBE, least = INT32_MAX;
  for (int colour = CUBE; colour < COLOURS; colour++) {
    int distance = 0;
    for (int which = 0; which < 3; which++) {
      int difference = channel(colour, which) - (int)(rgb >> (16 - 8 * which) & 255);
      distance += difference * difference;
    }
    if (distance >= least) continue;
    least = distance;
    best = colour;
  }
  return best;
}

bool colour_parse(const char *word, int *colour) {
  static const char *const names[] = {"default", "black",   "red",  "green", "yellow",
                                      "blue",    "magenta", "cyan", "white"};
  for (int i = 0; i < COUNT_OF(names); i++) {
    bool bright = i && !strcasecmp(word, text("bright-%s", names[i]).s);
    *colour = i - 1 + 8 * bright;
    if (bright || !strcasecmp(word, names[i])) return true;
  }
  int64_t number;
  if (*word == '#' && strlen(word) == 7 && strspn(word + 1, "0123456789abcdefABCDEF") == 6)
    *colour = nearest(strtol(word + 1, NULL, 16));
  else if (parse_count(word, &number) && number < COLOURS)
    *colour = (int)number;
  else
    return false;
  return true;
}

unsigned colour_rgb(int colour) {
  return (unsigned)(channel(colour, 0) << 16 | channel(colour, 1) << 8 | channel(colour, 2));
}

static int brightest(int colour) {
  return MAX(channel(colour, 0), MAX(channel(colour, 1), channel(colour, 2)));
}
static int darkest(int colour) {
  return MIN(channel(colour, 0), MIN(channel(colour, 1), channel(colour, 2)));
}

bool colour_is_grey(int colour) {
  return colour == 8 || (colour >= CUBE && brightest(colour) == darkest(colour));
}

int colour_of_eight(int colour) {
  if (colour < CUBE) return colour % 8;
  if (colour_is_grey(colour)) return brightest(colour) > 127 ? 7 : 0;
  int bits = 0;
  for (int which = 0; which < 3; which++)
    bits |= (2 * channel(colour, which) >= brightest(colour) + darkest(colour)) << which;
  return bits;
}
