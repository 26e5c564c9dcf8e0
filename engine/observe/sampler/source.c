#include "engine/observe/sampler/source.h"

#include "engine/base/file.h"
#include "engine/observe/sampler/names.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_SCOPES = 64, LONGEST_SOURCE = 16 * MIB };

// NOLINTBEGIN(bugprone-macro-parentheses): `child` is being declared
#define EACH_CHILD(child, parent)                                                                  \
  for (Dwarf_Die child, *more = dwarf_child(parent, &(child)) ? NULL : &(child); more;             \
       more = dwarf_siblingof(&(child), &(child)) ? NULL : more)
// NOLINTEND(bugprone-macro-parentheses)

// A compilation unit, and an address as it counts them.
typedef struct {
  Dwarf_Die *die;
  Dwarf_Addr address;
} Unit;

// One by one, since clang writes no index of their addresses.
static Unit unit_at(const Binary *binary, Code code) {
  Dwarf_Addr bias = 0;
  Dwarf_Die *die = NULL;
  while ((die = dwfl_module_nextcu(binary->module, die, &bias)) &&
         dwarf_haspc(die, code - bias) <= 0)
    continue;
  return (Unit){die, code - bias};
}

static Language language_of(Dwarf_Die *unit) {
  switch (dwarf_srclang(unit)) {
  case DW_LANG_C_plus_plus:
  case DW_LANG_C_plus_plus_03:
  case DW_LANG_C_plus_plus_11:
  case DW_LANG_C_plus_plus_14: return LANGUAGE_CXX;
  case DW_LANG_Fortran77:
  case DW_LANG_Fortran90:
  case DW_LANG_Fortran95:
  case DW_LANG_Fortran03:
  case DW_LANG_Fortran08: return LANGUAGE_FORTRAN;
  case DW_LANG_C:
  case DW_LANG_C89:
  case DW_LANG_C99:
  case DW_LANG_C11: return LANGUAGE_C;
  default: return LANGUAGE_UNKNOWN;
  }
}

static Language language_by_name(const char *symbol) {
  if (!strncmp(symbol, "_Z", 2)) return LANGUAGE_CXX;
  return strstr(symbol, "_MOD_") || symbol[strcspn(symbol + 1, ".")] == '_' ? LANGUAGE_FORTRAN
                                                                            : LANGUAGE_UNKNOWN;
}

static bool is_system_header(const char *file) {
  static const char *const marks[] = {"/usr/include/", "/include/c++/", "/lib/gcc/", "/lib/clang/",
                                      "/include/bits/"};
  for (int i = 0; i < COUNT_OF(marks); i++)
    if (strstr(file, marks[i])) return true;
  return false;
}

static bool holds_code(Dwarf_Die *die, bool also_functions) {
  int tag = dwarf_tag(die);
  return tag == DW_TAG_namespace || tag == DW_TAG_module ||
         (also_functions && (tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block ||
                             tag == DW_TAG_structure_type || tag == DW_TAG_class_type));
}

// Adds the scopes under `parent` that hold the address, the outermost first. dwarf_getscopes would
// miss a parallel region, which gcc describes within its function but places apart from it.
static int find_scopes(Dwarf_Die *parent, Dwarf_Addr address, bool also_functions,
                       Dwarf_Die *scopes, int room) {
  EACH_CHILD (child, parent) {
    if (room && dwarf_haspc(&child, address) > 0) {
      *scopes = child;
      return 1 + find_scopes(&child, address, false, scopes + 1, room - 1);
    }
    int found = room && holds_code(&child, also_functions)
                    ? find_scopes(&child, address, also_functions, scopes, room - 1)
                    : 0;
    if (found) return found;
  }
  return 0;
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr(die, name, &attribute), &number);
  return number;
}

static SourceLine line_in(Dwarf_Die *unit, const char *file, int number, SourceLine line) {
  Dwarf_Attribute attribute;
  const char *directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
  TextStream path;
  if (*file != '/' && directory)
    fprintf(text_open(&path), "%s/%s", directory, file);
  else
    fputs(file, text_open(&path));
  line.file = text_close_interned(&path);
  line.number = number;
  line.place.at = text_intern(text("%s:%d", basename(file), number).s);
  line.place.language = language_of(unit);
  int length = line.place.function ? (int)strlen(line.place.function) : 0;
  if (line.place.language == LANGUAGE_FORTRAN && length > 1 &&
      line.place.function[length - 1] == '_')
    line.place.function = text_intern(text("%.*s", length - 1, line.place.function).s);
  return line;
}

// libdw takes file 0 for none, but clang gives the unit's own that number.
static const char *declaring_file(Dwarf_Die *die) {
  Dwarf_Die unit;
  const char *file = dwarf_decl_file(die);
  return file ? file : dwarf_diename(dwarf_diecu(die, &unit, NULL, NULL));
}

typedef struct {
  const char *file, *name;
  int line, best_line;
} Enclosing;

static int consider_function(Dwarf_Die *function, void *context) {
  Enclosing *enclosing = context;
  const char *name = dwarf_diename(function), *file = declaring_file(function);
  int line;
  if (name && file && !is_nameless_region(name) && !dwarf_decl_line(function, &line) &&
      line <= enclosing->line && line > enclosing->best_line &&
      !strcmp(basename(file), basename(enclosing->file))) {
    enclosing->name = name;
    enclosing->best_line = line;
  }
  return DWARF_CB_OK;
}

// The last function that begins before a region does.
static const char *function_around(const Binary *binary, const Symbol *region) {
  Unit unit = unit_at(binary, region->begin);
  Dwarf_Line *line = unit.die ? dwarf_getsrc_die(unit.die, unit.address) : NULL;
  Enclosing enclosing = {.file = dwarf_linesrc(line, NULL, NULL), .name = "a parallel region"};
  if (enclosing.file && !dwarf_lineno(line, &enclosing.line))
    dwarf_getfuncs(unit.die, consider_function, &enclosing, 0);
  return text_intern(enclosing.name);
}

static SourceLine function_at(const Binaries *binaries, Code code) {
  const Binary *binary = binary_at(binaries, code);
  const Symbol *symbol = symbol_at(binaries, code);
  if (!symbol) return (SourceLine){.place.function = binary ? binary->name : NULL};
  const char *name =
      is_nameless_region(symbol->name) ? function_around(binary, symbol) : plain_name(symbol->name);
  return (SourceLine){.place = {name, .language = language_by_name(symbol->name)},
                      .built = binary->modified};
}

// The function that a line of the scopes up to `depth` was written in.
static SourceLine written_in(Dwarf_Die *scopes, int depth, SourceLine function) {
  while (depth && dwarf_tag(&scopes[depth - 1]) != DW_TAG_inlined_subroutine) depth--;
  const char *name = depth ? dwarf_diename(&scopes[depth - 1]) : NULL;
  if (name && !is_nameless_region(name))
    function.place.function = text_intern(text("%.*s", (int)strcspn(name, "<"), name).s);
  return function;
}

// Finding the scopes takes time. Without `inlined`, the function is the one that the linker knows.
static int lines_at(const Binaries *binaries, Code code, bool inlined, SourceLine *lines,
                    int most) {
  const Binary *binary = binary_at(binaries, code);
  if (!binary || code_kind(binaries, code) != CODE_PROGRAM) return 0;
  Unit unit = unit_at(binary, code);
  Dwarf_Line *innermost = unit.die ? dwarf_getsrc_die(unit.die, unit.address) : NULL;
  const char *file = dwarf_linesrc(innermost, NULL, NULL);
  int number, count = 0;
  if (!file || dwarf_lineno(innermost, &number)) return 0;
  SourceLine function = function_at(binaries, code);
  bool is_own = number && !is_system_header(file);
  Dwarf_Die scopes[MOST_SCOPES];
  Dwarf_Files *files = NULL;
  int depth = 0;
  if ((inlined || !is_own) && !dwarf_getsrcfiles(unit.die, &files, NULL))
    for (int pass = 0; pass < 2 && !depth; pass++)
      depth = find_scopes(unit.die, unit.address, pass, scopes, MOST_SCOPES);
  if (is_own)
    lines[count++] =
        line_in(unit.die, file, number, written_in(scopes, inlined ? depth : 0, function));
  while (depth-- && count < most) {
    number = (int)number_of(&scopes[depth], DW_AT_call_line);
    file = dwarf_filesrc(files, number_of(&scopes[depth], DW_AT_call_file), NULL, NULL);
    if (number && file && !is_system_header(file))
      lines[count++] =
          line_in(unit.die, file, number, written_in(scopes, inlined ? depth : 0, function));
  }
  return count;
}

int source_lines(const Binaries *binaries, const Frames *frames, SourceLine *lines, int most) {
  int count = 0;
  for (int i = 0; i < frames->count && count < most; i++)
    count += lines_at(binaries, frames->code[i], true, lines + count, most - count);
  if (count || !frames->count) return count;
  int own = 0;
  for (; own < frames->count; own++) {
    const Symbol *symbol = symbol_at(binaries, frames->code[own]);
    const char *name = symbol ? plain_name(symbol->name) : "";
    if (code_kind(binaries, frames->code[own]) == CODE_PROGRAM && strncmp(name, "std::", 5) != 0 &&
        strncmp(name, "__gnu_cxx::", 11) != 0)
      break;
  }
  *lines = function_at(binaries, frames->code[own % frames->count]);
  return 1;
}

CodePlace source_place(const Binaries *binaries, const Frames *frames) {
  SourceLine line = {0};
  source_lines(binaries, frames, &line, 1);
  return line.place;
}

CodePlace source_place_of(const Binaries *binaries, Code code, bool inlined) {
  SourceLine line, function = function_at(binaries, code);
  // What std::thread runs is inlined into a function of the library.
  inlined |= function.place.function && !strncmp(function.place.function, "std::", strlen("std::"));
  return lines_at(binaries, code, inlined, &line, 1) ? line.place : function.place;
}

// The static variables that begin within some addresses, as far as there is room.
typedef struct {
  Code begin, end;
  Dwarf_Addr bias;
  Variable *list;
  int count, room;
} Search;

// 0 unless it is a static variable.
static Dwarf_Addr address_of(Dwarf_Die *die) {
  Dwarf_Attribute attribute;
  Dwarf_Op *location;
  size_t length;
  Dwarf_Addr address = 0;
  if (dwarf_tag(die) != DW_TAG_variable || !dwarf_attr(die, DW_AT_location, &attribute) ||
      dwarf_getlocation(&attribute, &location, &length) || length != 1)
    return 0;
  if (location->atom == DW_OP_addrx && !dwarf_getlocation_attr(&attribute, location, &attribute))
    dwarf_formaddr(&attribute, &address);
  return location->atom == DW_OP_addr ? location->number : address;
}

static void find_variables(Dwarf_Die *unit, Dwarf_Die *parent, int depth, Search *search) {
  EACH_CHILD (child, parent) {
    Dwarf_Addr address = address_of(&child);
    Code code = address + search->bias;
    int number;
    if (address && code >= search->begin && code < search->end && search->count < search->room &&
        dwarf_diename(&child) && !dwarf_decl_line(&child, &number) && declaring_file(&child))
      search->list[search->count++] =
          (Variable){code, text_intern(dwarf_diename(&child)),
                     line_in(unit, declaring_file(&child), number, (SourceLine){0}).place};
    // Each routine describes a common block anew.
    if (search->count && dwarf_tag(parent) != DW_TAG_common_block) return;
    if (depth < MOST_SCOPES &&
        (holds_code(&child, true) || dwarf_tag(&child) == DW_TAG_common_block))
      find_variables(unit, &child, depth + 1, search);
  }
}

int source_variables(const Binary *binary, Code begin, Code end, double deadline, Variable *list,
                     int room) {
  Search search = {begin, end, .list = list, .room = room};
  for (Dwarf_Die *unit = NULL; !search.count && clock_now() < deadline &&
                               (unit = dwfl_module_nextcu(binary->module, unit, &search.bias));)
    find_variables(unit, unit, 0, &search);
  return search.count;
}

Text source_allocated_names(const SourceLine *line) {
  struct stat status;
  if (!line->file || stat(line->file, &status) || !S_ISREG(status.st_mode) ||
      status.st_mtime > line->built)
    return (Text){""};
  char *content = file_read_text(line->file, LONGEST_SOURCE, &(Error){""}), *rest = content;
  bool fortran = line->place.language == LANGUAGE_FORTRAN, continues = false;
  Text statement = {""};
  for (int number = 1; rest && (number <= line->number || continues); number++) {
    char *written = strsep(&rest, "\n"),
         *comment = fortran ? strchr(written, '!') : strstr(written, "//");
    if (comment) *comment = '\0';
    if (!fortran && (comment = strstr(written, "/*"))) *comment = '\0';
    if (!continues) statement.s[0] = '\0';
    written += strspn(written, " \t&");
    continues = fortran && strchr(written, '&');
    text_add(&statement, "%.*s", (int)(fortran ? strcspn(written, "&") : strlen(written)), written);
    if (!rest && number < line->number) statement.s[0] = '\0';
  }
  free(content);
  return names_allocated_by(statement.s);
}
