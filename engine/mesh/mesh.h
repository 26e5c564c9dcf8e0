// The surface of some conductors, as flat triangles held at known potentials.
#pragma once

#include "engine/base/notes.h"
#include "engine/machine/limits.h"
#include "kernels/hmatrix/geometry.h"

// All that is kept for a panel beside the matrix's numbers: its copies, its traits, its leaves.
enum { BYTES_PER_PANEL = KIB, PANEL_LIMIT = 5000000 };

typedef enum { BODY_TWO_SPHERES, BODY_SPHERE, BODY_PLATE, BODY_CUBE, BODY_FILE } Body;

typedef struct {
  Body body;
  const char *path; // of BODY_FILE
  int64_t panels;   // roughly; 0 for a file
} MeshSource;

typedef struct {
  int count;
  Triangle *panels;
  double *potential;
  double known_charge; // of the ideal body, or NaN
  Notes notes;         // what of a file was not taken as it stands
} Mesh;

// It is refused unless there is memory to set up a matrix for it.
Mesh *mesh_load(const MeshSource *source, Error *error);
Mesh *mesh_load_within(const MeshSource *source, FreeMemory memory, Error *error);
void mesh_free(Mesh *mesh);

// For the sources of meshes.
Mesh *mesh_create(int capacity);
void mesh_add(Mesh *mesh, Triangle panel, double potential);
Mesh *mesh_of_body(Body body, int64_t panels);
// Drops the triangles that would make the matrix singular, and brings a distant mesh to the origin.
void mesh_tidy(Mesh *mesh);
