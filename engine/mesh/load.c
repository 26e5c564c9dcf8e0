// Makes a built-in body, or hands a file to the reader of its format.
#include "engine/mesh/reader.h"

#include "engine/base/file.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static const int64_t file_limit = 2 * (int64_t)GIB;

static Format *format_of(const char *path) {
  static const struct {
    const char *extension;
    Format *read;
  } formats[] = {{".pbf", read_pbf}, {".stl", read_stl}, {".obj", read_obj}, {".ply", read_ply}};
  const char *dot = strrchr(path, '.');
  for (int i = 0; dot && i < COUNT_OF(formats); i++)
    if (!strcasecmp(dot, formats[i].extension)) return formats[i].read;
  return NULL;
}

// A pipe may never end, and every rank and every new matrix reads the mesh again.
static bool can_be_read(const char *path, FreeMemory memory, Error *error) {
  if (!format_of(path))
    return fail(error, "unknown mesh format (expected .pbf, .stl, .obj or .ply): export the "
                       "surface as STL");
  int descriptor = file_open(path, false, error);
  if (descriptor < 0) return false;
  off_t size = lseek(descriptor, 0, SEEK_END);
  close(descriptor);
  return size > file_limit || memory_fits((double)size, memory, error);
}

static bool is_solvable(const Mesh *mesh, Error *error) {
  if (!mesh->count) return fail(error, "it has no triangle with an area");
  for (int i = 0; i < mesh->count; i++)
    if (mesh->potential[i] != 0) return true;
  return fail(error, "every potential is 0, so there is nothing to solve");
}

static Mesh *refuse_file(const char *path, Error *error) {
  error_set(error, "%s: %s", path, error->text);
  return NULL;
}

static Mesh *read_file(const char *path, FreeMemory memory, Error *error) {
  if (!can_be_read(path, memory, error)) return refuse_file(path, error);
  size_t size;
  char *content = file_read(path, file_limit, &size, error);
  if (!content) return NULL;
  Mesh *mesh = mesh_read(format_of(path), content, size, memory, error);
  free(content);
  if (mesh) mesh_tidy(mesh);
  if (mesh && is_solvable(mesh, error)) return mesh;
  mesh_free(mesh);
  return refuse_file(path, error);
}

Mesh *mesh_load_within(const MeshSource *source, FreeMemory memory, Error *error) {
  if (source->body == BODY_FILE) return read_file(source->path, memory, error);
  if (!memory_fits((double)source->panels * BYTES_PER_PANEL, memory, error)) return NULL;
  return mesh_of_body(source->body, source->panels);
}

Mesh *mesh_load(const MeshSource *source, Error *error) {
  return mesh_load_within(source, memory_available(), error);
}
