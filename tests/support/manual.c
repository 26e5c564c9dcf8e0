#include "tests/support/manual.h"

#include "tests/support/console.h"

#include "engine/snapshot/profile_file.h"
#include "tui/commands/command.h"

#include <glob.h>
#include <sys/wait.h>

// Stand-ins shorten the runs, and give the examples the files and the job that they name.
void manual_set_the_stage(void) {
  scratch_file(
      "stage/bin/numawhy",
      "#!/bin/sh\nPATH=${PATH#*:}\nprogram=${0##*/}\n"
      "case \"$*\" in *--gpu*) program=$program-emulated; set -- \"$@\" --size 200;; esac\n"
      "case \"$1 $*\" in run*--mesh*|run*size*) set -- \"$@\" --time 0.01;; run*) set -- \"$@\" "
      "--time 0.01 --size 200;; esac\n"
      "exec $program \"$@\"\n");
  scratch_file("stage/bin/mpirun",
               "#!/bin/sh\nexec mpirun.openmpi --allow-run-as-root --oversubscribe \"$@\"\n");
  scratch_file("stage/part.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 3\n");
  scratch_file("stage/solver", "#!/bin/sh\nexec victim busy seconds=4\n");
  scratch_file("stage/part.stl", "solid\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 "
                                 "0\nvertex 0 1 0\nendloop\nendfacet\nendsolid\n");
  assert_int_equal(
      shell("cd %s; cp bin/numawhy bin/numawhy-mpi; chmod +x bin/* solver", scratch_path("stage"))
          .status,
      0);
  Machine *good = machine_named("noctua2", &(Error){""});
  assert_true(profile_save(good, scratch_path("stage/good.json"), true, &(Error){""}));
  machine_free(good);
  setenv("XDG_CACHE_HOME", scratch_path("stage/cache"), 1);
}

static bool has_ended(const Console *console) {
  siginfo_t child = {0};
  return waitid(P_PID, (id_t)console->pid, &child, WEXITED | WNOHANG | WNOWAIT) || child.si_pid;
}

void manual_run(const char *line) {
  print_message("%s", line);
  Console *console =
      console_open(100, 30, "cd %s; PATH=$PWD/bin:$PATH; %s", scratch_path("stage"), line);
  for (int tries = 0; !console->alternate_screen && !has_ended(console) && tries < 6000; tries++)
    console_read_for(console, 0.02);
  console_read_for(console, 0.1);
  bool refused =
      strstr(console->screen, "numawhy: ") && !strstr(console->screen, "ranks' placement");
  check(!refused, "%s", console->screen);
  console_type(console, "qy"); // the explorer asks before it ends a program
  int status = console_close(console);
  // This machine may well have a faulty job.
  bool judges = (strstr(line, "doctor") || strstr(line, "explain") || strstr(line, "compare")) &&
                !strstr(line, " -- ");
  bool has_no_samples =
      judges && strstr(line, "explain --time") && status == EXIT_UNSEEN; // the stand-in sleeps
  if (!has_no_samples) assert_between(status, 0, judges);
}

static int length_without_comment(const char *line) {
  int length = (int)strcspn(line, "#\n");
  while (length && line[length - 1] == ' ') length--;
  return length;
}

bool manual_needs_guest(const char *line) {
  Text command = text("%.*s", length_without_comment(line), line);
  return words_hold(command.s, "srun") || words_hold(command.s, "sbatch") ||
         words_hold(command.s, "salloc") || words_hold(command.s, "--all") ||
         words_hold(command.s, "--user") || !strcmp(command.s, "numawhy doctor");
}

int manual_run_each(const char *pages, bool (*wanted)(const char *line)) {
  glob_t found;
  assert_int_equal(glob(pages, GLOB_BRACE, NULL, &found), 0);
  json_t *done = json_object(); // a command that two pages show runs once
  for (size_t i = 0; i < found.gl_pathc; i++) {
    FILE *page = fopen(found.gl_pathv[i], "r");
    bool inside = false;
    for (char line[1024]; fgets(line, sizeof line, page);) {
      if (!strncmp(line, "```", 3)) inside = !strcmp(line, "```sh\n");
      if (!inside || *line == '#' || !wanted(line)) continue;
      if (strstr(line, "-mpi ") && shell("command -v numawhy-mpi").status) continue;
      char command[sizeof line];
      snprintf(command, sizeof command, "%.*s", length_without_comment(line), line);
      if (!json_object_get(done, command)) manual_run(line);
      json_object_set_new(done, command, json_true());
    }
    fclose(page);
  }
  globfree(&found);
  int count = (int)json_object_size(done);
  json_decref(done);
  return count;
}
