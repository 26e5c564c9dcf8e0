// From the command line to a request.
#include "tui/commands/command.h"

#include "tui/display/glyphs.h"

#include <getopt.h>
#include <string.h>
#include <strings.h>

const Option options[OPTION_COUNT] = {
    [OPTION_TIME] = {"time", "SECONDS", "How long to measure each setting (2)"},
    [OPTION_SWEEP] = {"sweep", "KNOB=V1,V2,...",
                      "Run every combination; repeatable; ';' separates values with commas"},
    [OPTION_ROUNDS] = {"rounds", "N",
                       "Visit the combinations N times in turn, and take medians (1)"},
    [OPTION_EXPORT] = {"export", "STYLE",
                       "Print the placement for omp, slurm, likwid, taskset or julia",
                       "omp slurm likwid taskset julia"},
    [OPTION_FORMAT] = {"format", "FORMAT", "text, json or csv", "text json csv"},
    [OPTION_MACHINE] = {"machine", "MACHINE",
                        "Model noctua2, a profile, or hwloc's XML or synthetic text; nothing runs",
                        "noctua2"},
    [OPTION_IDLE_STOP] = {"idle-stop", "MINUTES",
                          "Pause the load after so long without a key (10); 0 for never"},
    [OPTION_JOB] = {"job", "ID,...",
                    "A scheduler's job: 4711, a step 4711.0, an array task 4700_11"},
    [OPTION_USER] = {"user", "NAME,...", "All the jobs of a user on this node, as a table"},
    [OPTION_ALL] = {"all", NULL, "All the jobs on this node, as a table"},
    [OPTION_FROM] = {"from", "FILE...", "Judge recordings, of one rank or many"},
    [OPTION_OUT] = {"out", "FILE",
                    "Write the result there; %h, %j, %s, %r, %p: host, job, step, rank, pid"},
    [OPTION_RECORD] = {"record", "FILE",
                       "Record what is seen, for replay; %h, %j, %s, %r and %p are expanded"},
    [OPTION_FORCE] = {"force", NULL, "Overwrite files that exist"},
    [OPTION_THEME] = {"theme", "THEME",
                      "default, light, colour-blind, projector, mono, or an INI file",
                      "default light colour-blind projector mono"},
    [OPTION_ASCII] = {"ascii", NULL, "Draw with ASCII characters only"},
    [OPTION_HELP] = {"help", NULL, "Print this help"},
    [OPTION_VERSION] = {"version", NULL, "Print the version, and what this build includes"},
};

// Flags are numbered: the options, and then the knobs but for the workload.
enum {
  FIRST_KNOB_FLAG = OPTION_COUNT - 1,
  FLAG_COUNT = FIRST_KNOB_FLAG + KNOB_COUNT,
  FLAG_CODE = 256,
  POSITIONAL = 1
};

static const char *flag_name(int flag) {
  return flag < OPTION_COUNT ? options[flag].name : knobs[flag - FIRST_KNOB_FLAG].name;
}

bool command_takes(const Command *command, OptionId option) {
  return option >= OPTION_THEME || command->options >> option & 1;
}

static bool refuse_flag(const char *written, Error *error) {
  const char *names[FLAG_COUNT];
  for (int flag = 0; flag < FLAG_COUNT; flag++)
    names[flag] = text_intern(text("--%s", flag_name(flag)).s);
  Text flag = text("%.*s", (int)strcspn(written, "="), written);
  for (int i = 0; i < FLAG_COUNT; i++)
    if (!strcmp(flag.s, names[i])) return fail(error, "%s takes no value", flag.s);
  Text suggestion = flag.s[2] ? text_suggestion(flag.s, names, FLAG_COUNT) : (Text){""};
  return fail(error, "unknown flag %s%s", flag.s, suggestion.s[0] ? suggestion.s : "; see --help");
}

static bool take_option(const Command *command, Request *request, OptionId option, Error *error) {
  if (!command_takes(command, option)) {
    Text takers = {""};
    for (const Command *const *other = commands; *other; other++)
      if (command_takes(*other, option))
        text_join(&takers, ", ", *(*other)->name ? (*other)->name : "the explorer");
    return fail(error, "--%s goes with %s", options[option].name, takers.s);
  }
  const char *before = request->given[option];
  request->given[option] = optarg ? optarg : "";
  if (before && (option == OPTION_JOB || option == OPTION_USER))
    request->given[option] = words_with(before, optarg);
  if (option == OPTION_FROM) request->operands[request->operand_count++] = optarg;
  if (option != OPTION_SWEEP) return true;
  if (request->sweep_count == KNOB_COUNT)
    return fail(error, "--sweep is given more often than there are knobs");
  request->sweeps[request->sweep_count++] = optarg;
  return true;
}

static bool take_operand(const Command *command, Request *request, const char *word, Error *error) {
  if (command->operands != TAKES_WORKLOAD && command->operands != TAKES_NOTHING) {
    request->operands[request->operand_count++] = word;
    return true;
  }
  if (request->names_workload || command->operands == TAKES_NOTHING)
    return fail(error, "unexpected argument '%s': a flag begins with --", word);
  request->names_workload = true;
  if (*command->name || knob_choice(KNOB_WORKLOAD, word) >= 0)
    return settings_parse(&request->settings, KNOB_WORKLOAD, word, error);
  Text suggestion = knob_suggestion(KNOB_WORKLOAD, word);
  for (const Command *const *other = commands; *other; other++) {
    if (!strcmp(word, (*other)->name) && *word)
      return fail(error, "the command '%s' must come first", word);
    if (!suggestion.s[0] && *(*other)->name) suggestion = text_suggestion(word, &(*other)->name, 1);
  }
  return fail(error, "'%s' is neither a command nor a workload%s", word,
              suggestion.s[0] ? suggestion.s : "; see --help");
}

static bool read_format(Request *request, Error *error) {
  static const char *const names[] = {"text", "json", "csv"};
  const char *written = request->given[OPTION_FORMAT];
  while (written && (int)request->format < COUNT_OF(names) &&
         strcasecmp(written, names[request->format]) != 0)
    request->format++;
  return (int)request->format < COUNT_OF(names) ||
         fail(error, "--format %s: expected text, json or csv%s", written,
              text_suggestion(written, names, COUNT_OF(names)).s);
}

// getopt takes abbreviations, but a script that used one would break when a flag is added.
static bool is_spelt_out(const char *written, int flag) {
  return strcspn(written, "=") == 2 + strlen(flag_name(flag));
}

static bool read_flags(const Command *command, int argc, char **argv, Request *request,
                       const char **values, Error *error) {
  struct option table[FLAG_COUNT + 1] = {0};
  for (int flag = 0; flag < FLAG_COUNT; flag++)
    table[flag] = (struct option){flag_name(flag), flag >= OPTION_COUNT || options[flag].argument,
                                  NULL, FLAG_CODE + flag};
  optind = 0;
  for (int at = 1, code; (code = getopt_long(argc, argv, "-:h", table, NULL)) != -1; at = optind) {
    int flag = code == 'h' ? OPTION_HELP : code - FLAG_CODE;
    if (code == ':') return fail(error, "%s needs a value", argv[at]);
    if (code == '?' || (code >= FLAG_CODE && !is_spelt_out(argv[at], flag)))
      return refuse_flag(argv[at], error);
    if (flag >= OPTION_COUNT && command->operands != TAKES_WORKLOAD)
      return fail(error, "%s has no knobs, so it takes no --%s", command->name, flag_name(flag));
    if (flag >= OPTION_COUNT)
      values[flag - FIRST_KNOB_FLAG] = optarg;
    else if (!(code == POSITIONAL ? take_operand(command, request, optarg, error)
                                  : take_option(command, request, (OptionId)flag, error)))
      return false;
  }
  if (command == &doctor_command && (optind < argc || !strcmp(argv[argc - 1], "--")))
    request->program = argv + optind;
  return request->program || optind == argc ||
         fail(error, "unexpected argument '%s'", argv[optind]);
}

bool request_parse(const Command *command, int argc, char **argv, Request *request, Error *error) {
  const char *values[KNOB_COUNT] = {0};
  *request = (Request){.settings = settings_default(), .operands = allocate(argc, sizeof(char *))};
  if (!read_flags(command, argc, argv, request, values, error)) return false;
  glyphs_choose(request->given[OPTION_ASCII]);
  // Only now, because the size belongs to the workload, wherever that was named.
  for (KnobId knob = 0; knob < KNOB_COUNT; knob++)
    if (values[knob] && !settings_parse(&request->settings, knob, values[knob], error))
      return false;
  if (!read_format(request, error)) return false;
  if (theme_load(&request->theme, request->given[OPTION_THEME], error)) return true;
  if (!request->program) return false;
  print_line(stderr, "numawhy: %s. The report has the default theme", error->text);
  *error = (Error){""};
  return theme_load(&request->theme, "default", error);
}

bool request_number(const Request *request, OptionId option, double least, double most,
                    double *value, Error *error) {
  const char *written = request->given[option];
  return !written || (parse_real(written, value) && *value >= least && *value <= most) ||
         fail(error, "--%s %s: expected a number from %g to %g", options[option].name, written,
              least, most);
}
