// From the command line to a request.
#include "tui/commands/command.h"

#include "engine/launch/invocation.h"
#include "engine/plan/program/knobs.h"
#include "tui/display/glyphs.h"

#include <ctype.h>
#include <getopt.h>
#include <string.h>
#include <strings.h>

// Flags are numbered: the options, and then the knobs but for the workload.
enum {
  FIRST_KNOB_FLAG = OPTION_COUNT - 1,
  MOST_FLAGS = FIRST_KNOB_FLAG + MOST_KNOBS,
  FLAG_CODE = 256,
  POSITIONAL = 1
};

static int flag_count(void) { return FIRST_KNOB_FLAG + knob_count; }

static const char *flag_name(int flag) {
  return flag < OPTION_COUNT ? options[flag].name : knobs[flag - FIRST_KNOB_FLAG].name;
}

bool command_takes(const Command *command, OptionId option) {
  return options[option].everywhere || command->options[option];
}

static bool is_for_workloads(KnobId knob) {
  for (int i = 0; i < workload_count; i++)
    if (knob_applies(knob, workloads[i])) return true;
  return false;
}

static bool starts_programs(const Command *command) {
  return command->operands == TAKES_PROGRAM || command_takes(command, OPTION_PROGRESS);
}

bool command_takes_knob(const Command *command, KnobId knob) {
  return (command->operands == TAKES_WORKLOAD && is_for_workloads(knob)) ||
         (starts_programs(command) && knob_applies(knob, program_workloads)) ||
         (command->operands == TAKES_LESSON && knobs[knob].only_from_user);
}

const Knob *command_knob(const Command *command, KnobId knob) {
  return command->operands == TAKES_PROGRAM ? knob_in(knob, program_workloads) : &knobs[knob];
}

static bool refuse_flag(const char *written, Error *error) {
  const char *names[MOST_FLAGS];
  int count = flag_count();
  for (int flag = 0; flag < count; flag++)
    names[flag] = text_intern(text("--%s", flag_name(flag)).s);
  Text flag = text("%.*s", (int)strcspn(written, "="), written);
  for (int i = 0; i < count; i++)
    if (!strcmp(flag.s, names[i])) return fail(error, "%s takes no value", flag.s);
  Text suggestion = flag.s[2] ? text_suggestion(flag.s, names, count) : (Text){""};
  return fail(error, "unknown flag %s%s", flag.s, suggestion.s[0] ? suggestion.s : "; see --help");
}

static bool take_option(const Command *command, Request *request, OptionId option, Error *error) {
  if (!command_takes(command, option)) {
    Text takers = {""};
    for (const Command *const *other = commands; *other; other++)
      if (command_takes(*other, option))
        text_join(&takers, ", ", *(*other)->name ? (*other)->name : "the explorer");
    bool sweeps_model =
        command->operands == TAKES_WORKLOAD && (option == OPTION_SWEEP || option == OPTION_MACHINE);
    return fail(error, "--%s goes with %s%s", options[option].name, takers.s,
                sweeps_model ? ". To sweep a model, press x in the explorer" : "");
  }
  const char *before = request->given[option];
  request->given[option] = optarg ? optarg : "";
  if (before && (option == OPTION_JOB || option == OPTION_USER))
    request->given[option] = words_with(before, optarg);
  if (option == OPTION_FROM) request->operands[request->operand_count++] = optarg;
  if (option != OPTION_SWEEP) return true;
  if (request->sweep_count == knob_count)
    return fail(error, "--sweep is given more often than there are knobs");
  request->sweeps[request->sweep_count++] = optarg;
  return true;
}

static bool take_knob(const Command *command, Request *request, KnobId knob, const char **values,
                      Error *error) {
  Allowed *allowed = &request->allowed;
  if (!command_takes_knob(command, knob))
    return fail(error, "%s has no %s, so it takes no --%s%s", command->name,
                command_takes_knob(command, KNOB_THREADS) ? "such knob" : "knobs", knobs[knob].name,
                knob == KNOB_THREADS ? " (-t)" : "");
  values[knob] = optarg;
  if (!knobs[knob].only_from_user) return true;
  if (allowed->count == COUNT_OF(allowed->list))
    return fail(error, "--%s is given more than %d times", knobs[knob].name, allowed->count);
  allowed->list[allowed->count++] = (KnobValue){knob, optarg};
  return true;
}

// A knob that only one workload needs is as good as its name.
static void imply_workload(Request *request, const char *const *values) {
  for (int i = 0; i < workload_count && !request->names_workload; i++) {
    const Workload *workload = workloads[i];
    request->names_workload =
        (workload->needed_knob && values[knob_named(workload->needed_knob)]) ||
        (workload->example && request->given[OPTION_TEMPLATE]);
    if (request->names_workload) settings_put(&request->settings, KNOB_WORKLOAD, workload->name);
  }
}

static bool take_operand(const Command *command, Request *request, const char *word, Error *error) {
  if (command->operands == TAKES_PROGRAM)
    return fail(error, "unexpected argument '%s': put -- before your command", word);
  if (command->operands != TAKES_WORKLOAD && command->operands != TAKES_NOTHING) {
    request->operands[request->operand_count++] = word;
    return true;
  }
  if (request->names_workload || command->operands == TAKES_NOTHING)
    return fail(error, "unexpected argument '%s': a flag begins with --", word);
  request->names_workload = true;
  if (*command->name || knob_choice(KNOB_WORKLOAD, word) >= 0)
    return settings_parse(&request->settings, KNOB_WORKLOAD, word, error);
  Text suggestion = knob_suggestion(&knobs[KNOB_WORKLOAD], word);
  for (const Command *const *other = commands; *other; other++) {
    if (!strcmp(word, (*other)->name) && *word)
      return fail(error, "the command '%s' must come first", word);
    if (!suggestion.s[0] && *(*other)->name) suggestion = text_suggestion(word, &(*other)->name, 1);
  }
  if (!suggestion.s[0] && command_file(word))
    suggestion = text("; to explore that program, put -- before it");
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

// The flag that getopt has read from `written`, or -1.
static int flag_read(int code, const char *written) {
  if (code >= FLAG_CODE) return is_spelt_out(written, code - FLAG_CODE) ? code - FLAG_CODE : -1;
  if (code == THREADS_LETTER) {
    // -t4 and -tall are meant as they are read, but -time and -type lack a hyphen.
    bool is_word = isalpha((unsigned char)written[2]) && knob_choice(KNOB_THREADS, written + 2) < 0;
    return is_word ? -1 : FIRST_KNOB_FLAG + KNOB_THREADS;
  }
  for (OptionId option = 0; option < OPTION_COUNT; option++)
    if (options[option].letter == code && !written[2]) return (int)option;
  return -1;
}

static bool read_flags(const Command *command, int argc, char **argv, Request *request,
                       const char **values, Error *error) {
  struct option table[MOST_FLAGS + 1] = {0};
  for (int flag = 0; flag < flag_count(); flag++)
    table[flag] = (struct option){flag_name(flag), flag >= OPTION_COUNT || options[flag].argument,
                                  NULL, FLAG_CODE + flag};
  Text letters = text("-:%c:", THREADS_LETTER);
  for (OptionId option = 0; option < OPTION_COUNT; option++)
    if (options[option].letter) text_add(&letters, "%c", options[option].letter);
  optind = 0;
  for (int at = 1, code; (code = getopt_long(argc, argv, letters.s, table, NULL)) != -1;
       at = optind) {
    int flag = flag_read(code, argv[at]);
    if (code == ':' && command == &plan_command && !strcmp(argv[at], "--machine")) {
      request->lists_machines = true;
      continue;
    }
    if (code == ':') return fail(error, "%s needs a value", argv[at]);
    if (code != POSITIONAL && flag < 0) return refuse_flag(argv[at], error);
    if (code == THREADS_LETTER && argv[at][2] == '=') optarg++;
    bool taken = code == POSITIONAL ? take_operand(command, request, optarg, error)
                 : flag < OPTION_COUNT
                     ? take_option(command, request, (OptionId)flag, error)
                     : take_knob(command, request, flag - FIRST_KNOB_FLAG, values, error);
    if (!taken) return false;
  }
  request->looks_inside = command == &explain_command;
  request->operands_are_files = command->operands != TAKES_PROCESSES || request->given[OPTION_FROM];
  if ((command_takes(command, OPTION_FROM) || starts_programs(command)) &&
      (optind < argc || !strcmp(argv[argc - 1], "--")))
    request->program = argv + optind;
  return request->program || optind == argc ||
         fail(error, "unexpected argument '%s'", argv[optind]);
}

// A knob must be for the program if there is one, and else for a workload.
static bool choose_subject(const Command *command, Request *request, const char *const *values,
                           Error *error) {
  bool of_program = request->program && starts_programs(command);
  if (of_program && request->names_workload)
    return fail(error, "give either a workload, or -- and a command");
  if (of_program || command->operands == TAKES_PROGRAM)
    request->settings = program_settings(BY_SPEEDUP);
  EACH_FLAG_KNOB (knob) {
    if (values[knob] && of_program && !knob_applies(knob, program_workloads))
      return fail(error, "--%s is not a knob of your program", knobs[knob].name);
    if (values[knob] && !settings_are_of_program(&request->settings) && !is_for_workloads(knob))
      return fail(error, "--%s is for your own program, which follows --", knobs[knob].name);
  }
  return true;
}

bool request_parse(const Command *command, int argc, char **argv, Request *request, Error *error) {
  const char *values[MOST_KNOBS] = {0};
  *request = (Request){.settings = settings_default(), .operands = allocate(argc, sizeof(char *))};
  if (!read_flags(command, argc, argv, request, values, error)) return false;
  glyphs_choose(request->given[OPTION_ASCII]        ? GLYPHS_ASCII
                : request->given[OPTION_NO_BRAILLE] ? GLYPHS_BLOCKS
                                                    : GLYPHS_ALL);
  imply_workload(request, values);
  if (!choose_subject(command, request, values, error)) return false;
  // Only now, because the size belongs to the workload, wherever that was named.
  EACH_KNOB (knob)
    if (values[knob] && !settings_parse(&request->settings, knob, values[knob], error))
      return false;
  if (!read_format(request, error)) return false;
  if (theme_load(&request->theme, request->given[OPTION_THEME], error)) return true;
  if (!request->program || starts_programs(command)) return false;
  print_line(stderr, "numawhy: %s. The report has the default theme", error->text);
  *error = (Error){""};
  return theme_load(&request->theme, "default", error);
}
