#include "engine/snapshot/jobs.h"

#include "engine/launch/launchers.h"
#include "engine/snapshot/gpu_use.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double active_load = 0.05;
// More idle jobs than this are a node's services, and would bury the rest.
enum { MOST_IDLE_LISTED = 8 };

Text judgement_word(const Judgement *judgement) {
  int faults = judgement->faults, notes = judgement->notes;
  Text word = faults                    ? text("%d fault%s", faults, plural(faults))
              : is_all_clear(judgement) ? text("no fault")
                                        : text("no verdict");
  if (notes) text_add(&word, ", %d note%s", notes, plural(notes));
  return word;
}

Text judgement_caveat(const Judgement *judgement, const Snapshot *snapshot) {
  Text unseen = gaps_in_brief(snapshot, judgement->gaps);
  return judgement->faults && gaps_forbid_all_clear(judgement->gaps)
             ? text("there may be more: %s", unseen.s)
             : unseen;
}

Text judgement_text(const Judgement *judgement, const Snapshot *snapshot) {
  Text line = judgement_word(judgement), caveat = judgement_caveat(judgement, snapshot);
  if (*caveat.s && !judgement->faults && !is_all_clear(judgement))
    text_add(&line, ": %s", caveat.s);
  else if (*caveat.s)
    text_add(&line, " (%s)", caveat.s);
  return line;
}

bool is_shell(const char *name) {
  return words_hold("sh ash bash dash zsh ksh mksh csh tcsh fish", name);
}

bool is_service(const char *name) {
  return !strncmp(name, "tmux: ", strlen("tmux: ")) ||
         words_hold("init systemd (sd-pam) tini dumb-init containerd-shim conmon login sshd "
                    "sshd-session cron crond screen SCREEN zellij jupyter-lab jupyter-noteboo "
                    "jupyterhub-sing",
                    name);
}

int job_number(Text key) {
  uint32_t hash = 2166136261U; // FNV-1a
  for (const char *at = key.s; *at; at++) hash = (hash ^ (unsigned char)*at) * 16777619U;
  return (int)(hash >> 2) + 1;
}

bool has_several_jobs(const Snapshot *snapshot) {
  EACH_PROCESS (process, snapshot)
    if (process->target && process->job != snapshot->processes->job) return true;
  return false;
}

const ProcessView *process_with_finding(const Snapshot *snapshot, const Finding *finding) {
  const ProcessView *found = NULL;
  EACH_PROCESS (process, snapshot) {
    if (!process->target || process->job != finding->job) continue;
    if (finding_has_pid(finding, process->pid)) return process;
    if (!found) found = process;
  }
  return found;
}

bool findings_repeat_fix(const Finding *list, const Finding *finding) {
  for (const Finding *earlier = list; finding->fix && earlier < finding; earlier++)
    if (earlier->fix == finding->fix && earlier->job == finding->job) return true;
  return false;
}

const char *process_title(const ProcessView *process) {
  const char *program = process->program ? basename(process->program) : "";
  bool cut =
      strlen(process->name) == NAME_SIZE - 1 && !strncmp(program, process->name, NAME_SIZE - 1);
  return cut ? program : process->name;
}

Text process_owner(const ProcessView *process, bool with_user) {
  Text owner = text("%s", process->job_name ? process->job_name : "");
  if (with_user && process->user) text_join(&owner, ", ", text("user %s", process->user).s);
  return owner;
}

Text process_in_full(const ProcessView *process) {
  enum { LONGEST_TITLE = 40 };
  const char *title = process_title(process);
  Text owner = process_owner(process, true);
  return text("process %d (%.*s%s%s%s)", process->pid, LONGEST_TITLE, title,
              strlen(title) > LONGEST_TITLE ? "..." : "", *owner.s ? ", " : "", owner.s);
}

static JobView *find_job(const Jobs *jobs, int number) {
  for (int i = jobs->count; i--;)
    if (jobs->list[i].number == number) return &jobs->list[i];
  return NULL;
}

static int compare_by_job(const void *left, const void *right) {
  const ProcessView *a = *(const ProcessView *const *)left, *b = *(const ProcessView *const *)right;
  if (a->job != b->job) return a->job < b->job ? -1 : 1;
  return a->started != b->started ? (a->started < b->started ? -1 : 1) : a->pid - b->pid;
}

static JobView job_of(const Snapshot *snapshot, const ProcessView *const *members, int count) {
  JobView job = {.number = (*members)->job,
                 .busiest = *members,
                 .first_pid = (*members)->pid,
                 .processes = count,
                 .judgement.gaps = snapshot->gaps & (GAP_TOO_MANY | GAP_RECORDING | GAP_GPUS_LATE),
                 .plumbing = true};
  IdSet all = {0};
  double most = 0;
  for (int i = 0; i < count; i++) {
    const ProcessView *process = members[i];
    double load = 0;
    EACH_THREAD (thread, snapshot, process) {
      load += fmax(thread->running, 0);
      idset_unite(thread->busy ? &job.cpus : &all, &thread->allowed);
    }
    // One that only waits for its GPU is at work too.
    double work = process->busy_count + (load >= active_load ? load : 0) +
                  (process->gpu_count ? active_load : 0);
    if (work > most || (most == 0 && is_shell(job.busiest->name))) job.busiest = process;
    most = fmax(most, work);
    IdSet gpus = process_gpus(snapshot, process);
    idset_unite(&job.gpus, &gpus);
    job.load += load;
    job.threads += process->thread_count;
    job.busy_threads += process->busy_count;
    job.judgement.gaps |= process->gaps;
    job.plumbing &=
        is_shell(process->name) || is_service(process->name) || launcher_with_daemon(process->name);
  }
  if (!job.busy_threads) job.cpus = all;
  return job;
}

static int compare_jobs(const void *left, const void *right) {
  const JobView *a = left, *b = right;
  if (a->idle + a->plumbing != b->idle + b->plumbing)
    return (a->idle + a->plumbing) - (b->idle + b->plumbing);
  const char *users[] = {a->busiest->user, b->busiest->user};
  int order = users[0] && users[1] ? strcmp(users[0], users[1]) : 0;
  return order ? order : a->first_pid - b->first_pid;
}

static Jobs group_targets(const Snapshot *snapshot) {
  const ProcessView **targets = allocate(snapshot->process_count, sizeof(ProcessView *));
  int count = 0;
  EACH_PROCESS (process, snapshot)
    if (process->target) targets[count++] = process;
  qsort(targets, (size_t)count, sizeof(ProcessView *), compare_by_job);
  Jobs jobs = {.list = allocate(count, sizeof(JobView))};
  for (int first = 0, end = 0; first < count; first = end) {
    while (end < count && targets[end]->job == targets[first]->job) end++;
    jobs.list[jobs.count++] = job_of(snapshot, targets + first, end - first);
  }
  free(targets);
  return jobs;
}

Jobs snapshot_jobs(const Snapshot *snapshot) {
  Jobs jobs = group_targets(snapshot);
  for (int i = 0; i < snapshot->findings.count; i++) {
    const Finding *finding = &snapshot->findings.list[i];
    JobView *job = find_job(&jobs, finding->job);
    if (job) ++*(finding->fault ? &job->judgement.faults : &job->judgement.notes);
  }
  for (JobView *job = jobs.list; job < jobs.list + jobs.count; job++) {
    job->idle = !job->busiest->job_name && !job->busy_threads && job->load < active_load &&
                !idset_count(&job->gpus) && is_all_clear(&job->judgement) && !job->judgement.notes;
    job->plumbing &= job->idle && jobs.count > 1;
    jobs.active += !job->idle;
    jobs.listed += !job->plumbing;
  }
  if (jobs.listed - jobs.active > MOST_IDLE_LISTED) jobs.listed = jobs.active;
  qsort(jobs.list, (size_t)jobs.count, sizeof(JobView), compare_jobs);
  return jobs;
}
