#include "tests/support/screen.h"

#include "engine/base/file.h"
#include "tui/panels/panel.h"

const char *screen_text(const Scene *scene, int columns, int rows) {
  static char *printed;
  static size_t size;
  free(printed);
  FILE *out = open_memstream(&printed, &size);
  Canvas canvas = canvas_create(columns, rows);
  canvas.has_colours = !glyphs_are_ascii();
  screen_draw(scene, &canvas);
  canvas_print(&canvas, NULL, out);
  canvas_free(&canvas);
  fclose(out);
  return printed;
}

void assert_screen(const char *name, const Scene *scene) {
  static const int sizes[][2] = {{80, 24}, {140, 42}, {220, 60}};
  Text path = text(SOURCE_DIRECTORY "/tests/screens/%s.txt", name);
  TextStream all;
  text_open(&all);
  for (int i = 0; i < COUNT_OF(sizes); i++)
    fprintf(all.file, "=== %dx%d\n%s", sizes[i][0], sizes[i][1],
            screen_text(scene, sizes[i][0], sizes[i][1]));
  const char *drawn = text_close_interned(&all);
  FILE *accepted = getenv("NUMAWHY_ACCEPT_SCREENS") ? fopen(path.s, "w") : NULL;
  if (accepted) {
    fputs(drawn, accepted);
    fclose(accepted);
  }
  Error error;
  char *expected = file_read_text(path.s, MIB, &error);
  check(expected, "%s", error.text);
  bool same = !strcmp(expected, drawn);
  free(expected);
  if (!same) fputs(drawn, stderr);
  check(same, "that screen is not %s", path.s);
}

void press(Explorer *explorer, const char *keys) {
  for (; *keys; keys++) explorer_press(explorer, (unsigned char)*keys);
}
