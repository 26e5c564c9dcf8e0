// STL, OBJ and PLY.
#include "tests/support/damage.h"

#include "engine/mesh/reader.h"

#include <sys/stat.h>

#define FACET(z)                                                                                   \
  "facet normal 0 0 0\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex " z "\nendloop\nendfacet\n"
#define VERTICES "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1.5\n"
#define PLY(format, faces)                                                                         \
  "ply\nformat " format " 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty "    \
  "float z\nelement face " faces "\nproperty list uchar int vertex_indices\nend_header\n"
#define STL "solid a\n" FACET("0 1 0") FACET("0 0 1.5") "endsolid"
#define FACES "f 1 2 3\nf 1 2 4"
#define POINTS "0 0 0\n1 0 0\n0 1 0\n0 0 1.5\n"
// Little-endian.
#define ZERO "\0\0\0\0"
#define ONE "\0\0\x80\x3f"
#define CORNERS ZERO ZERO ZERO ONE ZERO ZERO
#define THIRD ZERO ONE ZERO
#define FOURTH ZERO ZERO "\0\0\xc0\x3f"
#define TITLE "solid, though binary: a title of eighty letters, as some programs write it......"
#define TRIANGLES THIRD CORNERS THIRD "\0\0" THIRD CORNERS FOURTH "\0\0"
#define BINARY_FACES "\3" ZERO "\1\0\0\0\2\0\0\0\3" ZERO "\1\0\0\0\3\0\0\0"
#define FILE_OF(name, content)                                                                     \
  { name, content, sizeof(content) - 1 }

typedef struct {
  const char *name, *content;
  size_t size;
} File;

static const File whole[] = {
    FILE_OF("a.stl", STL), FILE_OF("a.STL", TITLE "\2\0\0\0" TRIANGLES),
    FILE_OF("a.obj", VERTICES FACES), FILE_OF("a.ply", PLY("ascii", "2") POINTS "3 0 1 2\n3 0 1 3"),
    FILE_OF("b.ply", PLY("binary_little_endian", "2") CORNERS THIRD FOURTH BINARY_FACES)};

static Mesh *load(File file, Error *error) {
  const char *path = scratch_path(file.name);
  FILE *out = fopen(path, "w");
  check(out && fwrite(file.content, 1, file.size, out) == file.size && !fclose(out), "%s", path);
  return mesh_load(&(MeshSource){BODY_FILE, path}, error);
}

static void check_triangles(File file) {
  static const Triangle expected[] = {{{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}}},
                                      {{{0, 0, 0}, {1, 0, 0}, {0, 0, 1.5}}}};
  Error error;
  Mesh *mesh = load(file, &error);
  check(mesh && mesh->count == 2 && !mesh->notes.count, "%s: %s", file.name,
        mesh ? "" : error.text);
  assert_memory_equal(mesh->panels, expected, sizeof expected);
  mesh_free(mesh);
}

TEST(every_format_reads) {
  for (int i = 0; i < COUNT_OF(whole); i++) check_triangles(whole[i]);
}

// A clean text file with every `old` replaced.
static void check_variant(File file, const char *old, const char *new) {
  char *content;
  FILE *out = open_memstream(&content, &file.size);
  check(strstr(file.content, old), "no '%s' in %s", old, file.name);
  for (const char *at = file.content; *at;) {
    bool found = !strncmp(at, old, strlen(old));
    fprintf(out, "%.*s", found ? (int)strlen(new) : 1, found ? new : at);
    at += found ? strlen(old) : 1;
  }
  fclose(out);
  file.content = content;
  check_triangles(file);
  free(content);
}

TEST(text_reads_the_same_however_it_was_saved) {
  static const char *const changes[][2] = {{"\n", "\r\n"},
                                           {"\n", "\r"},
                                           {"\n", "\r\r\n"},
                                           {"\n", " \n\n\t"},
                                           {"\n", " # 7 8 9\n"},
                                           {"\n", "\n# from C:\\parts\\\n"},
                                           {"\n", "\n; v 7 8 9\n"},
                                           {"\n", "\n  //vertex 7 8 9\n"},
                                           {" ", "\t"},
                                           {" ", "\xC2\xA0 "},
                                           {"1.5", "0.15D+01"},
                                           {"1.5", "+15E-001"},
                                           {"1.5", ".15d1"},
                                           {"1.5", "1,50"},
                                           {"\n", "\n\xEF\xBB\xBF"}};
  for (int i = 0; i < COUNT_OF(whole); i++)
    for (int k = 0; strlen(whole[i].content) == whole[i].size && k < COUNT_OF(changes); k++)
      check_variant(whole[i], changes[k][0], changes[k][1]);
}

TEST(stl_reads_as_exporters_write_it) {
  static const char *const changes[][2] = {
      {"normal 0 0 0", "normal -nan(ind) -nan(ind) -nan(ind)"},
      {"normal 0 0 0", "normal -1.#IND00 -1.#IND00 1.#QNAN0"},
      {"normal 0 0 0", "normal ************"},
      {" normal 0 0 0", ""},
      {"\n", " "},
      {"end", "end "},
      {"solid a", "\xEF\xBB\xBFSOLID the vertex of a facet, in C:\\parts\\"},
      {"solid a", "solid\nPart 1"},
      {"solid a", "; in mm\nsolid a"},
      {"endsolid", "endsolid a\nendsolid\nend solid"},
      {"solid a", "solid\ncolor 0.5 0.5 0.5"},
      {"endfacet\n", "endfacet\nendsolid one\nsolid two\n"},
      {"endfacet\nf", "endfacet\nendsolid onesolid two\nf"},
      {"endsolid", "ENDSOLID a\r\n\x1A"}};
  for (int i = 0; i < COUNT_OF(changes); i++) check_variant(whole[0], changes[i][0], changes[i][1]);
  static const File files[] = {
      FILE_OF("padded.stl", STL "\n\0\0\0"),
      FILE_OF("converted.stl", "solid a\0\0\n" FACET("0 1 0") FACET("0 0 1.5") "endsolid a\0\0\n"),
      FILE_OF("two.stl", TITLE "\1\0\0\0" THIRD CORNERS THIRD "\0\0" TITLE ZERO TITLE
                               "\1\0\0\0" THIRD CORNERS FOURTH "\0\0"),
      FILE_OF("trailer.stl", TITLE "\2\0\0\0" TRIANGLES "\r\n"),
      FILE_OF("long-trailer.stl", TITLE "\2\0\0\0" TRIANGLES TITLE),
      FILE_OF("filled.stl", TITLE "\2\0\0\0" TRIANGLES CORNERS),
      FILE_OF("nan-normal.stl", TITLE "\2\0\0\0" ZERO ZERO "\0\0\xc0\xff" CORNERS THIRD
                                      "\xff\x7f" THIRD CORNERS FOURTH "\0\0")};
  for (int i = 0; i < COUNT_OF(files); i++) check_triangles(files[i]);
}

TEST(obj_reads_as_exporters_write_it) {
  static const char *const changes[][2] = {
      {FACES, "vt 0 0\nvn nan nan nan\nf 1/1 2//1 3/1/1\nF -4/-1 -3// -1"},
      {FACES, "mtllib absent.mtl\nusemtl a#b\ns off\ng one \\\n two\nf 1 2 \\\r\n 3#4\nf 1 2\\\n4"},
      {FACES, "o C:\\parts\\\n" FACES},
      {VERTICES FACES, FACES "\n" VERTICES},
      {"v 0 0 1.5\n" FACES, "f -3 -2 -1\nv 0 0 1.5\nf 1 2 -1"},
      {VERTICES, "// exported\n" VERTICES},
      {"1.5", "1.5 1.0"},
      {"1.5", "1.5 nan NaN -nan"},
      {"1.5", "1.5 0.2 0.4 0.6"},
      {"1.5", "1.5 0.2 0.4 0.6 0.5"}};
  for (int i = 0; i < COUNT_OF(changes); i++) check_variant(whole[2], changes[i][0], changes[i][1]);
  Mesh *mesh = load((File)FILE_OF("lines.obj", VERTICES "l 1 2 3\np 4\n" FACES), &(Error){""});
  assert_int_equal(mesh->count, 2);
  assert_contains(mesh->notes.lines[0].s, "2 points, lines or curves");
  mesh_free(mesh);
}

TEST(ply_reads_in_any_order_and_type) {
  static const File files[] = {
      FILE_OF("order.ply",
              "ply\nformat ascii 1.0\ncomment element end_header\nCreated by Blender\nelement face "
              "2\nproperty list "
              "uchar float texcoord\nproperty list int short vertex_index\nproperty uchar red\n"
              "element nothing 4000000000\nelement vertex 4\nproperty double z\nproperty float nx\n"
              "property int x\nproperty int y\nelement edge 1\nproperty int x\nend_header\n"
              "2 .5 .5 3 0 1 2 9\n0 3 0 1 3 9\n0 nan 0 0\n0 nan 1 0\n0 nan 0 1\n1.5 nan 0 0\n7\n"),
      FILE_OF("big.ply",
              "ply\r\nformat binary_big_endian 1.0\r\nelement vertex 4\r\nproperty int8 "
              "x\r\nproperty ushort y\r\nproperty float64 z\r\nelement face 2\r\nproperty "
              "list short uint8 vertex_indices\r\nend_header\r\n"
              "\0\0\0" ZERO ZERO "\1\0\0" ZERO ZERO "\0\0\1" ZERO ZERO "\0\0\0\x3f\xf8\0\0" ZERO
              "\0\3\0\1\2\0\3\0\1\3\n"),
      FILE_OF("strips.ply",
              "ply\nformat binary_little_endian 1.0\nelement vertex 4\nproperty float x\nproperty "
              "float y\nproperty float z\nelement tristrips 1\nproperty list uchar char "
              "vertex_indices\nend_header\n" CORNERS THIRD FOURTH "\7\0\1\2\xff\0\1\3")};
  for (int i = 0; i < COUNT_OF(files); i++) check_triangles(files[i]);
}

TEST(ply_may_hold_free_text) {
  static const char *const changes[][2] = {{"1.0\n", "1.0\nExported by Foo 2.1\n"},
                                           {"ply\n", "ply\ncomment: float vertex\n"},
                                           {"float y\n", "float y\nunits mm\n"},
                                           {"0 1 3", "0 1 3\ncomment 3 0 2 3\ncomment end"}};
  for (int i = 0; i < COUNT_OF(changes); i++) check_variant(whole[3], changes[i][0], changes[i][1]);
}

TEST(a_binary_body_may_begin_with_any_byte) {
  static const char body[] = CORNERS THIRD FOURTH BINARY_FACES;
  static const char *const line_ends[] = {"\n", "\r\n", "\r"};
  for (int i = 0; i < 256 * COUNT_OF(line_ends); i++) {
    char content[512], *at = content;
    for (const char *c = "ply\nformat binary_little_endian 1.0\nelement flag 1\nproperty uchar on\n"
                         "element vertex 4\nproperty float x\nproperty float y\nproperty float z\n"
                         "element face 2\nproperty list uchar int vertex_indices\nend_header\n";
         *c; c++)
      at = stpcpy(at, *c == '\n' ? line_ends[i / 256] : (char[]){*c, '\0'});
    *at++ = (char)i;
    at = mempcpy(at, body, sizeof body - 1);
    check_triangles((File){"first.ply", content, (size_t)(at - content)});
  }
}

TEST(a_distant_mesh_keeps_every_digit) {
  check_triangles((File)FILE_OF("far.obj", "v 1e12 7e6 5e9\nv 1000000000001 7e6 5e9\n"
                                           "v 1e12 7000001 5e9\nv 1e12 7e6 5000000001.5\n"
                                           "v 0 0 0\n" FACES));
}

TEST(a_file_cut_anywhere_is_refused) {
  for (int i = 0; i < COUNT_OF(whole); i++) {
    for (File cut = whole[i]; cut.size--;) {
      Error error;
      Mesh *mesh = load(cut, &error);
      // OBJ has no end and no count: it is whole after any face.
      check(mesh ? strstr(cut.name, "obj") && mesh->count == 1
                 : strstr(error.text, cut.name) != NULL,
            "%s of %zu bytes", cut.name, cut.size);
      mesh_free(mesh);
    }
  }
}

typedef struct {
  File file;
  const char *cause;
} Refusal;

static void check_refusal(Refusal refusal) {
  Error error;
  check(!load(refusal.file, &error), "read, though %s", refusal.cause);
  assert_contains(error.text, refusal.cause);
}

TEST(damage_is_refused_with_its_cause) {
  static const Refusal cases[] = {
      {FILE_OF("x.stl", "solid a\n" FACET("0 1 0")), "line 8: the file ends before 'endsolid'"},
      {FILE_OF("x.stl", "solid a\n" FACET("0 nan 0")), "line 6: expected a coordinate"},
      {FILE_OF("x.stl", "solid a\n" FACET("0 1 0 1")), "line 6: expected 'vertex' or 'endloop'"},
      {FILE_OF("x.stl", "solid a\n" FACET("0 1 0") STL), "line 9: expected 'facet'"},
      {FILE_OF("x.stl", STL "\nvertex 1 2 3"), "line 17: expected 'solid' or the end"},
      {FILE_OF("x.stl", "\xFF\xFEs\0o\0l\0i\0d\0"), "UTF-16"},
      {FILE_OF("x.stl", "solid a\n" FACET("0 0 1\0.5")), "found '1\\x00.5'"},
      {FILE_OF("x.stl", "<html>"), "line 1: not an STL file"},
      {FILE_OF("x.stl", TITLE "\0\0\0\x40"), "counts 1073741824 triangles, but it holds 0"},
      {FILE_OF("x.stl", TITLE "\1\0\0\0" TRIANGLES), "counts 1 triangles, but it holds 2"},
      {FILE_OF("x.stl", TITLE "\1\0\0\0" ZERO "\r\n\0\0\0" ZERO CORNERS THIRD "\0\0"), "CR LF"},
      {FILE_OF("x.stl", TITLE "\1\0\0\0" THIRD CORNERS ZERO ZERO "\0\0\x80\x7f\0\0"),
       "triangle 1: a coordinate is not a finite number"},
      {FILE_OF("x.obj", VERTICES "f 1 2 5\n"), "line 5: vertex 5 is out of range"},
      {FILE_OF("x.obj", VERTICES "f 0 1 2\n"), "line 5: vertex 0 is out of range"},
      {FILE_OF("x.obj", "f -1 -2 -3\n" VERTICES), "line 1: vertex -1 is out of range"},
      {FILE_OF("x.obj", VERTICES "f 1 2 3.5\n"), "line 5: expected a vertex number"},
      {FILE_OF("x.obj", VERTICES "f 1 2 3 \\\nf 1 2 4"), "line 6: expected a vertex number"},
      {FILE_OF("x.obj", VERTICES "f 1 2\n"), "line 5: a face needs three vertices"},
      {FILE_OF("x.obj", "v 0 0 0\rv 1 0\r1"), "line 2: the line ends where a coordinate"},
      {FILE_OF("x.obj", "v 0 0 1.#IND00\n"), "found '1.#IND00'"},
      {FILE_OF("x.obj", "v 0 0 0x10\n"), "found '0x10'"},
      {FILE_OF("x.obj", "v 0 0 1e60\n"), "beyond the limit of 1e+50"},
      {FILE_OF("x.obj", "v 0 0 1 2\n"), "the weight 2"},
      {FILE_OF("x.obj", "v 0 0 1 2 3\n"), "has 5 numbers"},
      {FILE_OF("x.obj", "v 0, 0, 1\n"), "only spaces between them"},
      {FILE_OF("x.obj", "v 0.5 0 1,500\n"), "mix decimal points and commas"},
      {FILE_OF("x.obj", "v 0 0 0\nv 1,500 0 0\nv 0 900 0\nf 1 2 3"), "thousands separators"},
      {FILE_OF("x.obj", VERTICES "\033[2J 1\n"), "line 5: expected an OBJ statement such as 'v' or "
                                                 "'f', but found '\\x1B[2J'"},
      {FILE_OF("x.obj", VERTICES FACES "\nsurf 0 1 0 1 1 2 3 4"), "line 7: a free-form surface"},
      {FILE_OF("x.obj", "call other.obj"), "may not open files"},
      {FILE_OF("x.obj", VERTICES FACES "\n# \0\0\0"), "line 7: not UTF-8 text"},
      {FILE_OF("x.obj", VERTICES), "no faces"},
      {FILE_OF("x.ply", PLY("ascii", "2000000000") POINTS "3 0 1 2\n"), "ends before face 2 of"},
      {FILE_OF("x.ply", PLY("ascii", "-1")), "line 7: the element's count is -1"},
      {FILE_OF("x.ply", PLY("ascii", "1") POINTS "0\n"), "line 14: a face needs three"},
      {FILE_OF("x.ply", PLY("ascii", "1") POINTS "3 0 1 4\n"), "line 14: vertex 4 is out of range"},
      {FILE_OF("x.ply", PLY("ascii", "1") POINTS "3 0 1 2 3\n"), "line 14: the line has more"},
      {FILE_OF("x.ply", PLY("ascii", "1") POINTS "3 0 1 2\n3 0 1 3"),
       "line 15: the header's counts"},
      {FILE_OF("x.ply", PLY("binary_little_endian", "1") CORNERS THIRD FOURTH BINARY_FACES),
       "the file goes on"},
      {FILE_OF("x.ply", PLY("binary_big_endian", "2") CORNERS THIRD FOURTH BINARY_FACES),
       "face 1: vertex 16777216 is out of range"},
      {FILE_OF("x.ply", PLY("binary", "1")), "line 2: expected ascii, binary_little_endian"},
      {FILE_OF("x.ply", "ply\nelement vertex 1\nproperty half x\n"), "line 3: expected a type"},
      {FILE_OF("x.ply", "ply\nformat ascii 1.0\nelement vertex 1\nproperty int x\nend_header\n1"),
       "line 3: the element 'vertex' lacks the property 'y'"},
      {FILE_OF("x.ply", PLY("ascii", "0") POINTS), "no faces"},
      {FILE_OF("x.msh", "$MeshFormat\n"), "export the surface as STL"}};
  for (int i = 0; i < COUNT_OF(cases); i++) check_refusal(cases[i]);
}

TEST(damage_does_not_pass_for_a_comment_or_a_name) {
  static const Refusal cases[] = {
      {FILE_OF("x.ply", "ply\nelement vertex 1\npropertyfloat w\n"), "line 3: expected 'element'"},
      {FILE_OF("x.ply", "ply\nelement vertex 1\nroperty float w\n"), "line 3: expected 'element'"},
      {FILE_OF("x.ply", "ply\nelemnt edge 1\n"), "line 2: expected 'element'"},
      {FILE_OF("x.ply", "ply\nlement face 1\n"), "line 2: expected 'element'"},
      {FILE_OF("x.ply", "ply\nnd_header\n0 0 0\n"), "line 3: expected 'element'"},
      {FILE_OF("x.ply", PLY("ascii", "1") POINTS "3 0 1 2\ncomment\n3 0 1 3"),
       "line 16: the header's counts"},
      {FILE_OF("x.stl", "solid\nacet normal 0 0 0\nouter loop\n"), "line 3: expected 'facet'"},
      {FILE_OF("x.stl", "solid\nacet normal 0 0 0 outer loop\n"), "line 2: expected 'facet'"},
      {FILE_OF("x.stl", "solid a\n" FACET("0 ; 1 0")), "line 6: expected a coordinate"},
      {FILE_OF("x.stl", STL "\nendsolid\n" FACET("1 1 1")), "ends before 'endsolid'"},
      {FILE_OF("x.obj", VERTICES "f 1 2 3 //4\n"), "line 5: expected a vertex number"}};
  for (int i = 0; i < COUNT_OF(cases); i++) check_refusal(cases[i]);
}

// Whatever is done to a file, it is either refused with a cause, or every number is finite.
TEST(no_damage_upsets_the_readers) {
  static const struct {
    Format *format;
    const char *clean;
  } files[] = {{read_stl, STL},
               {read_obj, VERTICES "v 7 7 0\nv 2 1 0\ng a \\\nb\nf 1/1 2//2 6 5 -4\nf 1 2 4\n"},
               {read_ply, PLY("ascii", "2") POINTS "4 0 1 2 3\n3 0 1 3\n"}};
  int accepted = 0, turns = soaking() ? 3000000 : 30000;
  for (int turn = 0; turn < turns; turn++) {
    int which = turn / 3 % COUNT_OF(files);
    const char *content = damaged(files[which].clean, turn);
    Error error = {""};
    Mesh *mesh = mesh_read(files[which].format, content, strlen(content),
                           (FreeMemory){.bytes = GIB}, &error);
    check(mesh || (*error.text && !strpbrk(error.text, "\033\r\n")), "%s", content);
    for (int i = 0; mesh && i < mesh->count; i++)
      check(isfinite(triangle_area(&mesh->panels[i])), "%s", content);
    accepted += mesh != NULL;
    mesh_free(mesh);
  }
  assert_between(accepted, turns / 100.0, turns / 2.0);
}

TEST(what_may_never_end_is_refused_unread) {
  Text pipe = text("%s", scratch_path("pipe.stl")), zero = text("%s", scratch_path("zero.obj"));
  assert_true(!mkfifo(pipe.s, 0600) && !symlink("/dev/zero", zero.s));
  Error error;
  assert_null(mesh_load(&(MeshSource){.body = BODY_FILE, .path = pipe.s}, &error));
  assert_contains(error.text, "pipe.stl: not a regular file");
  assert_null(mesh_load(&(MeshSource){.body = BODY_FILE, .path = zero.s}, &error));
  assert_contains(error.text, "zero.obj: not a regular file");
  check_triangles((File)FILE_OF("names-a-pipe.obj", "mtllib pipe.stl\n" VERTICES FACES));
}

TEST(a_mesh_too_large_for_the_memory_is_refused_with_the_limit) {
  for (int i = 0; i < COUNT_OF(whole); i++) {
    Error error;
    mesh_free(load(whole[i], &error));
    const MeshSource plan = {.body = BODY_FILE, .path = scratch_path(whole[i].name)};
    assert_null(mesh_load_within(&plan, (FreeMemory){.bytes = 40, .ulimit = 'v'}, &error));
    assert_contains(error.text, "80% of the 40 B of memory available under ulimit -v");
    assert_null(
        mesh_load_within(&plan, (FreeMemory){.bytes = 2 * KIB, .set_by_cgroup = true}, &error));
    assert_contains(error.text, "80% of the 2 KiB of memory available in this cgroup");
  }
}

TEST_MAIN(RUN(every_format_reads), RUN(text_reads_the_same_however_it_was_saved),
          RUN(stl_reads_as_exporters_write_it), RUN(obj_reads_as_exporters_write_it),
          RUN(ply_reads_in_any_order_and_type), RUN(ply_may_hold_free_text),
          RUN(a_binary_body_may_begin_with_any_byte), RUN(a_distant_mesh_keeps_every_digit),
          RUN(a_file_cut_anywhere_is_refused), RUN(damage_is_refused_with_its_cause),
          RUN(damage_does_not_pass_for_a_comment_or_a_name), RUN(no_damage_upsets_the_readers),
          RUN(what_may_never_end_is_refused_unread),
          RUN(a_mesh_too_large_for_the_memory_is_refused_with_the_limit))
