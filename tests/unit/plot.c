#include "tests/support/test.h"

#include "tui/display/plot.h"
#include "tui/display/shapes.h"

static const char *printed(Canvas *canvas) {
  TextStream out;
  canvas_print(canvas, NULL, text_open(&out));
  canvas_free(canvas);
  return text_close_interned(&out);
}

static const char *diagonal(Glyphs glyphs) {
  glyphs_choose(glyphs);
  Canvas canvas = canvas_create(4, 1);
  Plot plot = {canvas_area(&canvas), {0, 1}, {0, 1}};
  plot_line(&plot, ROLE_TEXT, (PlotPoint){0, 0}, (PlotPoint){1, 1});
  return printed(&canvas);
}

TEST(a_line_has_three_forms) {
  setenv("TERM", "xterm", 1);
  assert_string_equal(diagonal(GLYPHS_ALL), "⣀⠤⠒⠉\n");
  assert_string_equal(diagonal(GLYPHS_BLOCKS), "▄▄▀▀\n");
  assert_string_equal(diagonal(GLYPHS_ASCII), ".--'\n");
  setenv("TERM", "linux", 1);
  assert_string_equal(diagonal(GLYPHS_ALL), "▄▄▀▀\n");
}

TEST(the_data_chooses_the_scale) {
  Scale narrow = scale_for(18, 32), wide = scale_for(18, 3290);
  assert_true(!narrow.logarithmic && narrow.low == 0 && narrow.high == 40);
  assert_true(wide.logarithmic && wide.low == 10 && wide.high == 5000);
  assert_near(scale_share(log_scale(1, 100), 10), 0.5, 1e-9);
}

TEST(curves_that_coincide_all_show) {
  enum { WIDTH = 48, CURVES = 4 };
  Canvas canvas = canvas_create(WIDTH, 1);
  Plot plot = {canvas_area(&canvas), {0, 1}, {0, 1}};
  for (plot.turn = 1; plot.turn <= CURVES; plot.turn++)
    plot_line(&plot, ROLE_SERIES + (Style)plot.turn, (PlotPoint){0, 0.5}, (PlotPoint){1, 0.5});
  int cells[CURVES + 1] = {0};
  for (int x = 0; x < WIDTH; x++) cells[canvas.cells[x].style - ROLE_SERIES]++;
  for (int curve = 1; curve <= CURVES; curve++)
    assert_between(cells[curve], WIDTH / 12.0, WIDTH / 2.0);
  canvas_free(&canvas);
}

TEST(what_is_unknown_is_not_drawn) {
  static const double values[] = {NAN, INFINITY, -1, 0};
  Canvas canvas = canvas_create(20, 3);
  Plot plot = {canvas_area(&canvas), {0, 1}, log_scale(1, 10)};
  for (int i = 0; i < COUNT_OF(values); i++) {
    plot_line(&plot, ROLE_TEXT, (PlotPoint){0, 2}, (PlotPoint){1, values[i]});
    plot_mark(&plot, ROLE_TEXT, (PlotPoint){0.5, values[i]}, L'x');
    plot_label(&plot, ROLE_TEXT, (PlotPoint){0.5, values[i]}, "x");
  }
  assert_string_equal(printed(&canvas), "\n\n\n");
}

static Pixel upper_half(const void *picture, double x, double y) {
  (void)picture, (void)x;
  return y < 0.5 ? (Pixel){ROLE_REMOTE, L'▓'} : (Pixel){ROLE_PAGES, L'░'};
}

TEST(a_cell_of_a_picture_has_two_pixels) {
  Canvas canvas = canvas_create(1, 1);
  draw_picture(canvas_area(&canvas), upper_half, NULL);
  assert_int_equal(canvas.cells->glyph, L'▓');
  canvas.has_colours = true;
  draw_picture(canvas_area(&canvas), upper_half, NULL);
  assert_true(canvas.cells->glyph == L'▄' && canvas.cells->style == (ROLE_PAGES | ON(ROLE_REMOTE)));
  canvas_free(&canvas);
}

TEST_MAIN(RUN(a_line_has_three_forms), RUN(the_data_chooses_the_scale),
          RUN(curves_that_coincide_all_show), RUN(what_is_unknown_is_not_drawn),
          RUN(a_cell_of_a_picture_has_two_pixels))
