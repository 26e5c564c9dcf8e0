#include "engine/plan/borders.h"

Range borders_around(const Border *borders, Range all, int64_t position, int height) {
  if (!borders) return all;
  Range near = {position, position + 1};
  while (near.begin > all.begin && border_height(borders[near.begin]) <= height) near.begin--;
  while (near.end < all.end && border_height(borders[near.end]) <= height) near.end++;
  return near;
}

static int height_at(const Border *borders, int64_t position) {
  return borders ? border_height(borders[position]) : 0;
}

int borders_branch(const Border *borders, Range threads, Range branches[MOST_BRANCHES]) {
  int highest = 0, runs = 1;
  for (int64_t at = threads.begin + 1; at < threads.end; at++)
    highest = MAX(highest, height_at(borders, at));
  for (int64_t at = threads.begin + 1; at < threads.end; at++)
    runs += height_at(borders, at) == highest;
  int count =
          runs <= MOST_BRANCHES ? runs : (int)MIN(divide_up(runs, MOST_BRANCHES), MOST_BRANCHES),
      branch = 0, run = 0;
  branches[0] = threads;
  for (int64_t at = threads.begin + 1; at < threads.end; at++) {
    if (height_at(borders, at) < highest || ++run < range_part(runs, 1, branch, count).end)
      continue;
    branches[branch++].end = at;
    branches[branch] = (Range){at, threads.end};
  }
  return count;
}
