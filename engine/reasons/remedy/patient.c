#include "engine/reasons/remedy/patient.h"

#include "engine/reasons/pinners.h"
#include "engine/reasons/rules/rule.h"
#include "engine/snapshot/jobs.h"

#include <stdlib.h>
#include <string.h>

// They start the program, but a user would not call them the program.
static bool is_wrapper(const ProcessView *process) {
  return is_shell(process->name) || launcher_with_command(process->name) ||
         launcher_with_daemon(process->name) ||
         words_hold("busybox env time timeout nohup sudo su xargs parallel perf strace numawhy "
                    "slurm_script",
                    process->name);
}

static bool same_text(const char *a, const char *b) { return a && b && !strcmp(a, b); }

// Whether a process has the variables and the mask that its parent has. If not, a line that set
// them for the parent would be overruled.
static bool passes_on(const Snapshot *snapshot, const ProcessView *parent,
                      const ProcessView *child) {
  IdSet wide = process_mask(snapshot, parent), own = process_mask(snapshot, child);
  return same_text(parent->environment, child->environment) &&
         (idset_within(&wide, &own) || pinning_of(snapshot, child).by != PINNED_AT_START);
}

// The highest program above a process, or itself, that a line can start. `starter` is set to what
// has changed that one's variables or mask, if that is not a launcher.
static const ProcessView *top_of(const Snapshot *snapshot, const ProcessView *process,
                                 const ProcessView **starter) {
  const ProcessView *top = process, *above;
  for (; (above = parent_of(snapshot, process)) && passes_on(snapshot, above, process);
       process = above)
    if (!is_wrapper(above)) top = above;
  *starter = above && above->environment && process_rank(above) == process_rank(top) &&
                     (is_shell(above->name) || !is_wrapper(above))
                 ? above
                 : NULL;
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
    if (patient->launcher->job || !launcher_with_command(above->name)) continue;
    const char *called = above->program && launcher_with_command(basename(above->program))
                             ? above->program
                             : above->name;
    if (!words_hold(patient->launcher->becomes, basename(called))) command = called;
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
static void assign_slots(Patient *patient) {
  int *places = allocate(patient->member_count, sizeof *places), slots = 0;
  for (int i = 0; i < patient->member_count; i++) {
    Member *member = &patient->members[i];
    bool adopted =
        idset_has(&patient->adopted, (int)(member->process - patient->snapshot->processes));
    places[i] = adopted ? -1 : process_rank(member->process);
    int same = 0;
    while (same < i && (places[i] < 0 || places[same] != places[i] ||
                        !same_step(patient, patient->members[same].process, member->process)))
      same++;
    member->slot = same < i ? patient->members[same].slot : slots++;
  }
  patient->slots = MAX(slots, patient->local_ranks);
  free(places);
}

static void find_members(Patient *patient) {
  const Snapshot *snapshot = patient->snapshot;
  const ProcessView *top = top_of(snapshot, patient->lead, &patient->starter), *started = top,
                    *unused;
  // A script round each rank is a part of the launcher's line.
  if (patient->launcher && patient->starter) started = top_of(snapshot, patient->starter, &unused);
  patient->program = started->driver ? started->driver : program_of(started);
  patient->environment = started->environment;
  patient->has_arguments = started->driver || started->has_arguments || !started->program;
  patient->members = allocate(snapshot->process_count, sizeof(Member));
  IdSet tops = {0};
  EACH_PROCESS (process, snapshot) {
    if (!process->target || !working_threads(snapshot, process)) continue;
    const ProcessView *own_top = top_of(snapshot, process, &unused);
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
  if (patient->launcher) assign_slots(patient);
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
