#include "tests/support/test.h"

#include "engine/base/file.h"
#include "engine/base/series.h"

TEST(counts_are_read_in_every_notation) {
  static const struct {
    const char *written;
    int64_t value;
  } good[] = {{"0", 0},          {"4096", 4096},    {"2^27", 1 << 27}, {"1e8", 100000000},
              {"1.5e3", 1500},   {"100k", 100000},  {"1M", 1000000},   {"1.1K", 1100},
              {"4.1m", 4100000}, {"2G", 2000000000}};
  static const char *const bad[] = {"",     "-1",  "1.5", "2^",   "2^63", "1e999", "0x10",
                                    "nan",  "inf", "1 2", "k",    "1kk",  "1 k",   "1.0001k",
                                    "2^3k", "1kB", "1Mi", "1e9P", "1,000"};
  int64_t count;
  for (int i = 0; i < COUNT_OF(good); i++)
    check(parse_count(good[i].written, &count) && count == good[i].value, "%s", good[i].written);
  for (int i = 0; i < COUNT_OF(bad); i++) check(!parse_count(bad[i], &count), "%s", bad[i]);
}

TEST(bytes_need_a_unit) {
  int64_t bytes;
  assert_true(parse_bytes("512MiB", &bytes) && bytes == 512 * (int64_t)MIB);
  assert_true(parse_bytes("1.5 gb", &bytes) && bytes == 1500000000);
  assert_true(parse_bytes("64B", &bytes) && bytes == 64);
  assert_false(parse_bytes("512", &bytes) || parse_bytes("512M", &bytes) ||
               parse_bytes("MiB", &bytes) || parse_bytes("1e9PiB", &bytes));
}

TEST(times_have_a_unit_or_take_the_usual_one) {
  static const struct {
    const char *written;
    double seconds;
  } good[] = {{"50ms", 0.05}, {"2s", 2}, {"1m", 60}, {"20 min", 1200}, {"1.5h", 5400}, {"1e-1", 6}};
  static const char *const bad[] = {"", "s", "-1s", "1M", "2 ", "1m30s", "inf", "1e308h"};
  double seconds;
  for (int i = 0; i < COUNT_OF(good); i++) {
    check(parse_seconds(good[i].written, 60, &seconds), "%s", good[i].written);
    assert_near(seconds, good[i].seconds, 1e-12);
  }
  for (int i = 0; i < COUNT_OF(bad); i++) check(!parse_seconds(bad[i], 1, &seconds), "%s", bad[i]);
}

TEST(products_are_whole_and_positive) {
  int64_t sides[3];
  assert_int_equal(parse_product("64x4e3X2^3", sides, 3), 3);
  assert_true(sides[0] == 64 && sides[1] == 4000 && sides[2] == 8);
  assert_int_equal(parse_product("1x2x3x4", sides, 3) + parse_product("1x", sides, 3) +
                       parse_product("0x2x2", sides, 3),
                   0);
}

TEST(figures_keep_three_digits_and_admit_ignorance) {
  assert_string_equal(figure_text(38.96).s, "39.0");
  assert_string_equal(figure_text(99.97).s, "100");
  assert_string_equal(figure_text(0.00123).s, "0.0012");
  assert_string_equal(figure_text(NAN).s, "?");
  assert_string_equal(bytes_text(256.0 * MIB).s, "256 MiB");
  assert_string_equal(seconds_text(0.0846).s, "84.6 ms");
  assert_string_equal(count_text(5000000).s, "5,000,000");
}

TEST(only_near_misses_get_suggestions) {
  assert_contains(knob_suggestion(&knobs[KNOB_PIN], "nmua").s, "numa");
  assert_contains(knob_suggestion(&knobs[KNOB_TOUCH], "inter").s, "interleave");
  assert_string_equal(knob_suggestion(&knobs[KNOB_PIN], "banana").s, "");
}

TEST(id_sets_print_as_they_parse) {
  int ids[16];
  Error error;
  IdSet set = {0};
  assert_int_equal(parse_id_list("8191,0, 63-65,2", ids, 16, &error), 6);
  for (int i = 0; i < 6; i++) idset_add(&set, ids[i]);
  assert_string_equal(idset_text(&set, 40).s, "0,2,63-65,8191");
  assert_string_equal(idset_text(&set, 10).s, "0,2,...");
}

TEST(summaries_are_robust) {
  Statistics summary = summarise((double[]){10, 1000, NAN, 9, 11, 8}, 6);
  assert_near(summary.median, 10, 0);
  assert_near(summary.spread, 0.2, 1e-12);
  assert_true(isnan(summarise((double[]){1}, 1).spread) && isnan(summarise(NULL, 0).median));
}

TEST(files_lose_their_mark_and_keep_their_limit) {
  Error error;
  char *content = file_read_text(scratch_file("marked", "\xEF\xBB\xBFhello"), 8, &error);
  assert_string_equal(content, "hello");
  free(content);
  assert_null(file_read_text(scratch_file("long", "123456789"), 8, &error));
  assert_contains(error.text, "limit of 8 B");
  assert_near(keyed_number("inactive_file 7\nactive_file 3\n", "active_file"), 3, 0);
}

TEST_MAIN(RUN(counts_are_read_in_every_notation), RUN(bytes_need_a_unit),
          RUN(times_have_a_unit_or_take_the_usual_one), RUN(products_are_whole_and_positive),
          RUN(figures_keep_three_digits_and_admit_ignorance), RUN(only_near_misses_get_suggestions),
          RUN(id_sets_print_as_they_parse), RUN(summaries_are_robust),
          RUN(files_lose_their_mark_and_keep_their_limit))
