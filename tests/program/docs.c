// Runs the commands that the docs show in blocks marked sh.
#include "tests/support/console.h"
#include "tests/support/patient.h"

#include <glob.h>
#include <sys/wait.h>

// Stand-ins shorten the runs, and give the examples the files and the job that they name.
static void set_the_stage(void) {
  scratch_file(
      "stage/bin/numawhy",
      "#!/bin/sh\nPATH=${PATH#*:}\nprogram=${0##*/}\n"
      "case \"$*\" in *--gpu*) program=$program-emulated; set -- \"$@\" --size 200;; esac\n"
      "case \"$1 $*\" in run*--mesh*|run*size*) set -- \"$@\" --time 0.01;; run*) set -- \"$@\" "
      "--time 0.01 --size 200;; esac\n"
      "exec $program \"$@\"\n");
  // As srun does, this starts the tasks that were asked for, and refuses what it does not know.
  scratch_file(
      "stage/bin/srun",
      "#!/bin/sh\ntasks=1 bind=none\nwhile :; do case $1 in\n"
      "--ntasks-per-node=[1-9] | --ntasks-per-socket=[1-9]) tasks=${1#*=};;\n"
      "--cpu-bind=none) ;; --cpu-bind=sockets) bind=socket;; --cpu-bind=cores) bind=core;;\n"
      "--exclusive | --gpus-per-task=[1-9]) ;;\n"
      "-*) echo \"srun: unrecognized option $1\" >&2; exit 255;;\n"
      "*) exec mpirun -n $tasks --bind-to $bind \"$@\";;\n"
      "esac; shift; done\n");
  scratch_file("stage/bin/mpirun",
               "#!/bin/sh\nexec mpirun.openmpi --allow-run-as-root --oversubscribe \"$@\"\n");
  scratch_file("stage/solver", "#!/bin/sh\nvictim busy &\nuntil [ $(cat run-*.jsonl | wc -l) -gt 5 "
                               "]; do sleep 0.3; done\nkill $!\n");
  scratch_file("stage/part.stl", "solid\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 "
                                 "0\nvertex 0 1 0\nendloop\nendfacet\nendsolid\n");
  assert_int_equal(
      shell("cd %s; cp bin/numawhy bin/numawhy-mpi; chmod +x bin/* solver; cp " SOURCE_DIRECTORY
            "/lessons/1-axpy.ini mine.ini",
            scratch_path("stage"))
          .status,
      0);
  setenv("XDG_CACHE_HOME", scratch_path("stage/cache"), 1);
  start_job("victim name=solver sleep");
}

static bool has_ended(const Console *console) {
  siginfo_t child = {0};
  return waitid(P_PID, (id_t)console->pid, &child, WEXITED | WNOHANG | WNOWAIT) || child.si_pid;
}

static void run_line(const char *line) {
  print_message("%s", line);
  Console *console =
      console_open(100, 30, "cd %s; PATH=$PWD/bin:$PATH; %s", scratch_path("stage"), line);
  for (int tries = 0; !console->alternate_screen && !has_ended(console) && tries < 6000; tries++)
    console_read_for(console, 0.02);
  console_read_for(console, 0.1);
  bool refused =
      strstr(console->screen, "numawhy: ") && !strstr(console->screen, "ranks' placement");
  check(!refused, "%s", console->screen);
  console_type(console, "q");
  int status = console_close(console);
  assert_between(status, 0,
                 strstr(line, "doctor") ? 1 : 0); // this machine may well have a faulty job
}

static bool can_run(const char *line) {
  if (strncmp(line, "numawhy", 7) != 0 && strncmp(line, "srun", 4) != 0 &&
      strncmp(line, "mpirun", 6) != 0)
    return false;
  return !strstr(line, "-mpi") || !shell("command -v numawhy-mpi").status;
}

TEST(every_command_that_is_shown_works) {
  if (!getenv("NUMAWHY_OPTIMISED")) skip();
  set_the_stage();
  glob_t pages;
  assert_int_equal(glob(SOURCE_DIRECTORY "/{README,docs/*}.md", GLOB_BRACE, NULL, &pages), 0);
  int count = 0;
  for (size_t i = 0; i < pages.gl_pathc; i++) {
    FILE *page = fopen(pages.gl_pathv[i], "r");
    bool inside = false;
    for (char line[1024]; fgets(line, sizeof line, page);) {
      if (!strncmp(line, "```", 3)) inside = !strcmp(line, "```sh\n");
      if (inside && can_run(line)) run_line(line), count++;
    }
    fclose(page);
  }
  globfree(&pages);
  assert_true(count >= 15);
}

TEST_MAIN(RUN_JOBS(every_command_that_is_shown_works))
