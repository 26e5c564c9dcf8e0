#include "engine/machine/huge_pages.h"

#include "engine/base/file.h"

#include <string.h>
#include <unistd.h>

int64_t huge_page_bytes(const char *directory) {
  double bytes = file_number(directory, "hpage_pmd_size"); // since Linux 4.10
  return bytes > 0 ? (int64_t)bytes : page_table_reach(getpagesize());
}

// Since Linux 6.8 each size has a setting of its own, which wins unless it is "inherit".
bool huge_pages_enabled(const char *directory) {
  char modes[128];
  Text own = text("hugepages-%dkB/enabled", (int)(huge_page_bytes(directory) / KIB));
  if (!file_peek(directory, own.s, modes, sizeof modes) || strstr(modes, "[inherit]"))
    file_peek(directory, "enabled", modes, sizeof modes);
  return strstr(modes, "[always]") || strstr(modes, "[madvise]");
}
