#include "engine/explain/remedy/patient.h"

#include "engine/explain/rules/rule.h"

#include <stdlib.h>
#include <string.h>

// They start the program, but a user would not call them the program.
static bool is_wrapper(const ProcessView *process) {
  static const char wrappers[] =
      "sh bash dash ash zsh ksh csh tcsh fish busybox env time timeout nohup sudo "
      "su xargs parallel perf strace numawhy";
  return words_hold(wrappers, process->name) || launcher_with_command(process->name) ||
         launcher_with_daemon(process->name) ||
         (process->program && words_hold(wrappers, basename(process->program)));
}

static bool same_text(const char *a, const char *b) { return a && b && !strcmp(a, b); }

// Up to where the variables were set: a line that sets them any higher would be overruled.
static const ProcessView *top_of(const Snapshot *snapshot, const ProcessView *process) {
  const ProcessView *top = process;
  for (const ProcessView *above = process;
       (above = parent_of(snapshot, above)) && same_text(above->environment, process->environment);)
    if (!is_wrapper(above)) top = above;
  return top;
}

// The kernel keeps only the start of a name, so one that fills its room may have been cut.
static const char *program_of(const ProcessView *process) {
  return process->program                        ? process->program
         : strlen(process->name) < NAME_SIZE - 1 ? process->name
                                                 : NULL;
}

static bool same_program(const ProcessView *a, const ProcessView *b) {
  return a->program && b->program ? same_text(a->program, b->program) : same_text(a->name, b->name);
}

// Where two MPIs are installed, only the command that the user typed is sure to be the right one.
static const char *launcher_command(const Patient *patient) {
  const char *command = patient->launcher->command;
  for (const ProcessView *above = patient->lead; (above = parent_of(patient->snapshot, above));) {
    // A script has its interpreter as its program. Open MPI 5's mpirun becomes prterun.
    bool is_binary = above->program && launcher_with_command(basename(above->program));
    if (!patient->launcher->job && launcher_with_command(above->name) &&
        strcmp(above->name, "prterun") != 0)
      command = is_binary ? above->program : above->name;
  }
  return command;
}

// A restart starts the other ranks too. What was not read of them is taken to be like the lead's.
static void adopt_fellow_ranks(Patient *patient) {
  Snapshot *snapshot = patient->snapshot;
  const ProcessView *lead = patient->lead;
  int ranks = 0;
  EACH_PROCESS (process, snapshot) ranks += process->target && process->busy_count;
  for (ProcessView *other = snapshot->processes;
       other < snapshot->processes + snapshot->process_count && ranks < patient->local_ranks;
       other++) {
    if (other->target || !is_fellow_rank(lead, other)) continue;
    ProcessView own = *other;
    *other = process_copy(patient->machine, lead);
    other->pid = own.pid;
    other->parent = 0;
    idset_add(&patient->adopted, (int)(other - snapshot->processes));
    other->first_thread = own.first_thread;
    other->thread_count = own.thread_count;
    other->busy_count = own.busy_count;
    free(own.node_bytes);
    ranks++;
  }
}

static bool same_step(const Patient *patient, const ProcessView *a, const ProcessView *b) {
  return environment_number(a->environment, patient->launcher->step) ==
         environment_number(b->environment, patient->launcher->step);
}

// mpirun begins at the first core each time that it is run, but a scheduler keeps its steps apart.
static void seat_ranks(Patient *patient) {
  int *places = allocate(patient->member_count, sizeof *places), seats = 0;
  for (int i = 0; i < patient->member_count; i++) {
    Member *member = &patient->members[i];
    bool adopted =
        idset_has(&patient->adopted, (int)(member->process - patient->snapshot->processes));
    places[i] = adopted ? -1 : process_rank(member->process);
    int same = 0;
    while (same < i && (places[i] < 0 || places[same] != places[i] ||
                        !same_step(patient, patient->members[same].process, member->process)))
      same++;
    member->seat = same < i ? patient->members[same].seat : seats++;
  }
  patient->seats = MAX(seats, patient->local_ranks);
  free(places);
}

static void find_members(Patient *patient) {
  const Snapshot *snapshot = patient->snapshot;
  const ProcessView *top = top_of(snapshot, patient->lead);
  const char *driver = top->driver;
  patient->program = driver ? driver : program_of(top);
  patient->has_arguments = driver || top->has_arguments || !top->program;
  patient->members = allocate(snapshot->process_count, sizeof(Member));
  IdSet tops = {0};
  EACH_PROCESS (process, snapshot) {
    if (!process->target || !working_threads(snapshot, process)) continue;
    const ProcessView *own_top = top_of(snapshot, process);
    if (same_program(own_top, top)) {
      patient->members[patient->member_count++] =
          (Member){.process = process, .pools = pools_of(patient->machine, snapshot, process)};
      idset_add(&tops, (int)(own_top - snapshot->processes));
    } else if (patient->launcher && process_rank(process) >= 0 &&
               same_step(patient, process, top)) {
      patient->member_count = 0; // ranks of several programs
      return;
    }
  }
  patient->copies = (int)divide_up(idset_count(&tops), MAX(patient->local_ranks, 1));
  if (patient->launcher) seat_ranks(patient);
}

static const ProcessView *find_lead(const Snapshot *snapshot) {
  for (int i = 0; i < snapshot->findings.count; i++)
    EACH_PROCESS (process, snapshot)
      if (process->target && finding_has_pid(&snapshot->findings.list[i], process->pid) &&
          working_threads(snapshot, process))
        return process;
  return NULL;
}

bool patient_admit(Patient *patient, const Machine *machine, const Snapshot *snapshot, int job) {
  *patient = (Patient){.machine = machine, .snapshot = job_alone(machine, snapshot, job)};
  diagnose(machine, patient->snapshot);
  patient->lead = find_lead(patient->snapshot);
  if (!patient->lead) return false;
  const char *environment = patient->lead->environment;
  patient->launcher = launcher_to_repeat(environment);
  if (patient->launcher) {
    patient->command = launcher_command(patient);
    patient->local_ranks = CLAMP(launcher_local_ranks(environment), 1, ID_LIMIT);
    patient->ranks =
        MAX(environment_number(environment, patient->launcher->ranks), patient->local_ranks);
    adopt_fellow_ranks(patient);
  }
  find_members(patient);
  return true;
}

void patient_free(Patient *patient) {
  snapshot_free(patient->snapshot);
  free(patient->members);
}

const Member *patient_member(const Patient *patient, const ProcessView *process) {
  for (int i = 0; i < patient->member_count; i++)
    if (patient->members[i].process == process) return &patient->members[i];
  return NULL;
}
