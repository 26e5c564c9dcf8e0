// Files that are not what they should be, or that change while they are read.
#include "tests/support/test.h"

#include "engine/base/file.h"
#include "engine/snapshot/recording.h"

#include <dirent.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

TEST(only_files_and_pipes_with_a_writer_are_read) {
  const char *fifo = scratch_path("fifo");
  assert_int_equal(mkfifo(fifo, 0600), 0);
  const char *const cases[][2] = {
      {"/dev/zero", "a device"}, {scratch_path(""), "a directory"}, {fifo, "nothing is written"}};
  Error error;
  for (int i = 0; i < COUNT_OF(cases); i++) {
    assert_null(file_read_text(cases[i][0], MIB, &error));
    assert_contains(error.text, cases[i][1]);
    assert_null(recording_open(cases[i][0], &error));
  }
  assert_contains(error.text, "not a regular file");
  assert_null(file_create(fifo, true, &(bool){false}, &error));
  assert_contains(error.text, "nothing reads from it");
}

TEST(a_pipe_is_read_to_its_end_or_its_limit) {
  enum { SIZE = 5000 };
  char bytes[SIZE];
  memset(bytes, 'x', sizeof bytes);
  for (int limit = SIZE - 1; limit <= SIZE; limit++) {
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], bytes, SIZE), SIZE);
    close(ends[1]);
    char *content = file_read_text(text("/dev/fd/%d", ends[0]).s, limit, &(Error){""});
    assert_int_equal(content ? strlen(content) : 0, limit == SIZE ? SIZE : 0);
    free(content);
    close(ends[0]);
  }
}

TEST(a_failed_write_leaves_the_directory_as_it_was) {
  const char *old = scratch_file("full/old", "mine"), *fresh = scratch_path("full/new");
  struct rlimit usual;
  Error error;
  getrlimit(RLIMIT_FSIZE, &usual);
  signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, usual.rlim_max});
  bool written = file_write_whole(old, "too long", true, &error) ||
                 file_write_whole(fresh, "too long", false, &error);
  setrlimit(RLIMIT_FSIZE, &usual);
  assert_false(written);
  assert_contains(error.text, "new: File too large");
  assert_false(file_write_whole(old, "x", false, &error));
  char *content = file_read_text(old, KIB, &error);
  assert_string_equal(content, "mine");
  free(content);
  DIR *directory = opendir(scratch_path("full"));
  assert_non_null(directory);
  for (struct dirent *entry; (entry = readdir(directory));)
    check(strstr(".. old", entry->d_name), "%s is left", entry->d_name);
  closedir(directory);
}

// Of three snapshots, a second apart.
static const char *record(double first_time) {
  Machine *machine = model(SMALL_MACHINE);
  const char *path = scratch_path("r.jsonl");
  Recorder *recorder = recorder_open(path, true, machine, &(Error){""});
  Snapshot *snapshot = snapshot_create(machine, 0, 0);
  for (int i = 0; i < 3; i++) {
    snapshot->time = first_time + i;
    recorder_add(recorder, snapshot);
  }
  assert_true(recorder && recorder_close(recorder, &(Error){""}));
  snapshot_free(snapshot);
  machine_free(machine);
  return path;
}

TEST(a_recording_that_changes_under_its_reader_says_so) {
  for (int truncated = 0; truncated < 2; truncated++) {
    Error error;
    Recording *recording = recording_open(record(11), &error);
    Snapshot *snapshot = recording_read(recording, 2, &error);
    assert_non_null(snapshot);
    snapshot_free(snapshot);
    const char *path = record(21); // its lines are as long as before
    if (truncated) assert_int_equal(truncate(path, 0), 0);
    assert_null(recording_read(recording, 2, &error));
    assert_contains(error.text, "line 4: the file has changed");
    recording_close(recording);
  }
}

static const char *with_appended(const char *before, const char *repeated, int count,
                                 const char *after) {
  const char *path = record(1);
  FILE *file = fopen(path, "a");
  assert_non_null(file);
  fputs(before, file);
  while (count--) fputs(repeated, file);
  fputs(after, file);
  fclose(file);
  return path;
}

TEST(absurd_recordings_are_refused) {
  Error error;
  assert_null(recording_open(with_appended("", "x\n", 1001, ""), &error));
  assert_contains(error.text, "more than 1,000 of its lines are not snapshots");
  Recording *recording =
      recording_open(with_appended("{\"time\":9,\"x\":[", "{},", 1000000, "0]}\n"), &error);
  assert_null(recording_read(recording, 3, &error));
  assert_contains(error.text, "line 5: it has more values than any snapshot");
  recording_close(recording);
  const char *sparse = record(1);
  assert_int_equal(truncate(sparse, GIB), 0);
  assert_null(recording_open(sparse, &error));
  assert_contains(error.text, "line 5: longer than the limit");
}

TEST_MAIN(RUN(only_files_and_pipes_with_a_writer_are_read),
          RUN(a_pipe_is_read_to_its_end_or_its_limit),
          RUN(a_failed_write_leaves_the_directory_as_it_was),
          RUN(a_recording_that_changes_under_its_reader_says_so),
          RUN(absurd_recordings_are_refused))
