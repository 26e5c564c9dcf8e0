// numawhy-mpi: the same program, with the ranks of MPI handed in.
//
// A rank that fails cannot wait for the others to reach a collective: they may be assembling for
// minutes. It tells rank 0, where a thread listens, prints the results so far and the first
// complaint, and ends the job. A signal to end is such a complaint. So that this thread gets its
// turn, no call of MPI blocks.
#include "engine/base/thread.h"
#include "engine/runtime/ranks.h"
#include "tui/commands/command.h"
#include "tui/display/glyphs.h"
#include "tui/display/signals.h"

#include <mpi.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

// Waiting spins, then lets others on the same CPU run, and at last sleeps.
static const double spin_seconds = 20e-6, yield_seconds = 0.05;
enum { NAP_US = 200, LISTEN_US = 100000, PATIENCE_US = 3000000 };

typedef struct {
  int status;
  Error message;
} Complaint;

static MPI_Comm communicators[COMMUNICATOR_COUNT];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; // of every call of MPI
static atomic_bool ending;

static void end_job(const Complaint *complaint) {
  pthread_mutex_lock(&lock);
  run_report_early();
  print_line(stderr, "numawhy: %s", complaint->message.text);
  usleep(LISTEN_US); // for the launcher to pass it on
  MPI_Abort(MPI_COMM_WORLD, complaint->status);
}

static void give_up(int status, const char *message) {
  if (rank_count() == 1) return;
  char host[64] = "";
  gethostname(host, sizeof host - 1);
  Complaint complaint = {status};
  error_set(&complaint.message, "rank %d on %s: %s", rank_index(), host, message);
  if (rank_index()) {
    pthread_mutex_lock(&lock);
    MPI_Send(&complaint, sizeof complaint, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    pthread_mutex_unlock(&lock);
    usleep(PATIENCE_US);
  }
  end_job(&complaint);
}

static void give_up_if_signalled(void) {
  int number = signals_pending();
  if (number) give_up(128 + number, text("interrupted by %s", signal_name(number)).s);
}

static void await(MPI_Request *request) {
  double began = clock_now();
  for (int done = 0; !done;) {
    give_up_if_signalled();
    double waited = clock_now() - began;
    if (waited > yield_seconds)
      usleep(NAP_US);
    else if (waited > spin_seconds)
      sched_yield();
    pthread_mutex_lock(&lock);
    MPI_Test(request, &done, MPI_STATUS_IGNORE);
    pthread_mutex_unlock(&lock);
  }
}

static void share(Communicator communicator, void *all, const int *sizes, const int *places) {
  MPI_Request request;
  pthread_mutex_lock(&lock);
  MPI_Iallgatherv(MPI_IN_PLACE, 0, MPI_BYTE, all, sizes, places, MPI_BYTE,
                  communicators[communicator], &request);
  pthread_mutex_unlock(&lock);
  await(&request);
}

static void *listen_for_complaints(void *unused) {
  for (Complaint complaint; !ending; usleep(LISTEN_US)) {
    give_up_if_signalled();
    int come;
    pthread_mutex_lock(&lock);
    MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &come, MPI_STATUS_IGNORE);
    if (come)
      MPI_Recv(&complaint, sizeof complaint, MPI_BYTE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
    pthread_mutex_unlock(&lock);
    if (come) end_job(&complaint);
  }
  return unused;
}

int main(int argc, char **argv) {
  setenv("OMPI_MCA_orte_execute_quiet", "1", 0); // or a page on MPI_Abort would bury the message
  int threading;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &threading);
  Ranks others = {.share = share, .give_up = give_up};
  communicators[COMM_JOB] = MPI_COMM_WORLD;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL,
                      &communicators[COMM_HOST]);
  for (Communicator communicator = 0; communicator < COMMUNICATOR_COUNT; communicator++) {
    MPI_Comm_rank(communicators[communicator], &others.index[communicator]);
    MPI_Comm_size(communicators[communicator], &others.count[communicator]);
  }
  ranks_adopt(&others);
  pthread_t listener;
  bool listens = !rank_index() && !thread_start(&listener, listen_for_complaints, NULL);
  if (threading < MPI_THREAD_SERIALIZED)
    give_up(EXIT_REFUSED, "this MPI library cannot be called by several threads in turn");
  if (rank_index() && !freopen("/dev/null", "w", stdout))
    give_up(EXIT_REFUSED, "/dev/null cannot be opened");
  int status = numawhy(argc, argv);
  ending = true;
  if (listens) pthread_join(listener, NULL);
  MPI_Finalize();
  return status;
}
