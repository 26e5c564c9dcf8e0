#include "engine/machine/huge_pages.h"

#include "engine/base/file.h"

#include <string.h>
#include <unistd.h>

int64_t huge_page_bytes(const char *directory) {
  double bytes = file_number(directory, "hpage_pmd_size"); // since Linux 4.10
  return bytes > 0 ? (int64_t)bytes : page_table_reach(getpagesize());
}

// Since Linux 6.8 each size has a setting of its own, which wins unless it is "inherit".
static bool has_mode(const char *directory, const char *mode) {
  char modes[128];
  Text own = text("hugepages-%dkB/enabled", (int)(huge_page_bytes(directory) / KIB));
  if (!file_peek(directory, own.s, modes, sizeof modes) || strstr(modes, "[inherit]"))
    file_peek(directory, "enabled", modes, sizeof modes);
  return strstr(modes, mode);
}

bool huge_pages_always(const char *directory) { return has_mode(directory, "[always]"); }

bool huge_pages_enabled(const char *directory) {
  return huge_pages_always(directory) || has_mode(directory, "[madvise]");
}
