#include "tests/support/test.h"

#include "tui/display/theme.h"

static Theme theme_of(const char *name) {
  Theme theme;
  Error error;
  check(theme_load(&theme, name, &error), "%s", error.text);
  return theme;
}

TEST(built_in_themes_load_and_differ) {
  static const char *const names[] = {"default", "light", "colour-blind", "projector", "Mono"};
  for (int i = 1; i < COUNT_OF(names); i++) {
    Theme theme = theme_of(names[i]), other = theme_of(names[i - 1]);
    assert_memory_not_equal(&theme, &other, sizeof theme);
  }
}

TEST(no_color_means_no_colour) {
  setenv("NO_COLOR", "1", 1);
  Theme theme = theme_of(NULL);
  unsetenv("NO_COLOR");
  for (int role = 0; role < ROLE_COUNT; role++)
    assert_true(theme.looks[role].foreground == DEFAULT_COLOUR &&
                theme.looks[role].background == DEFAULT_COLOUR);
}

TEST(a_file_reads_the_same_however_it_was_saved) {
  Theme clean =
      theme_of(scratch_file("a.ini", "[roles]\nlocal = #00ff00 on blue bold\nremote = 208\n"));
  Theme saved = theme_of(scratch_file(
      "b.ini", "\xEF\xBB\xBF; mine\r\n[Roles] my colours [2]\r\n\r\n  Local=#00FF00 on\u00a0Blue "
               "bold ; green\r\n\tremote : \"208\""));
  assert_memory_equal(&clean, &saved, sizeof clean);
  Look local = clean.looks[ROLE_LOCAL];
  assert_true(local.foreground == 46 && local.background == 4 && local.attributes == LOOK_BOLD);
  assert_int_equal(look_within(local, 8).foreground, 2);
  assert_int_equal(clean.looks[ROLE_SHARED].foreground,
                   theme_of("default").looks[ROLE_SHARED].foreground);
}

TEST(mistakes_are_refused_with_their_line) {
  static const char *const cases[][2] = {
      {"[roles]\n\nlocl = red\n", "line 3: there is no role 'locl' (did you mean local?)"},
      {"[roles]\nlocal = 256\n", "line 2: '256' is not a colour"},
      {"[roles]\nlocal = red blue\n", "on COLOUR"},
      {"[roles]\nlocal = red on\n", "must follow"},
      {"[roles]\nlocal =\n", "empty"},
      {"local = red\n", "[roles] section"},
      {"[roles]\nnonsense\nx = 1\n", "line 2: expected"},
      {"; nothing\n", "sets no role"}};
  for (int i = 0; i < COUNT_OF(cases); i++) {
    Theme theme;
    Error error;
    assert_false(theme_load(&theme, scratch_file("bad.ini", cases[i][0]), &error));
    assert_contains(error.text, cases[i][1]);
  }
}

TEST_MAIN(RUN(built_in_themes_load_and_differ), RUN(no_color_means_no_colour),
          RUN(a_file_reads_the_same_however_it_was_saved),
          RUN(mistakes_are_refused_with_their_line))
