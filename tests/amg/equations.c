#include "equations.h"

#include <petscdmplex.h>

const char *const equation_names[EQUATIONS] = {"poisson",       "anisotropy",    "jumps",
                                               "convection",    "singular",      "identity-rows",
                                               "elasticity-2d", "elasticity-3d", "unstructured"};

typedef struct {
  const Problem *problem;
  PetscInt dimensions, side, nodes, block;
  PetscInt first, end; /* this rank's nodes, as they are numbered */
} Grid;

/* The factor is a prime, and no side is as long. */
static PetscInt Number(const Grid *g, PetscInt node)
{
  return g->problem->partition == SHUFFLED ? (PetscInt)((int64_t)node * 7919 % g->nodes) : node;
}

static PetscInt Stride(const Grid *g, PetscInt axis) { return PetscPowInt(g->side, axis); }
static PetscInt Place(const Grid *g, PetscInt node, PetscInt axis) { return node / Stride(g, axis) % g->side; }
static bool Owns(const Grid *g, PetscInt node) { return Number(g, node) >= g->first && Number(g, node) < g->end; }

static PetscErrorCode CreateMatrix(Grid *g, MatType type, PetscInt neighbours, Mat *A)
{
  const PetscInt room = neighbours * g->block;
  PetscMPIInt rank, size;
  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &size));
  const int gap = g->problem->partition == EMPTY_RANK && size > 1; /* rank 1 gets nothing */
  g->first = g->nodes * (rank - (gap && rank > 1)) / (size - gap);
  g->end = g->nodes * (rank + 1 - (gap && rank > 0)) / (size - gap);

  PetscCall(MatCreate(PETSC_COMM_WORLD, A));
  PetscCall(
      MatSetSizes(*A, (g->end - g->first) * g->block, (g->end - g->first) * g->block, PETSC_DECIDE, PETSC_DECIDE));
  PetscCall(MatSetBlockSize(*A, g->block));
  PetscCall(MatSetType(*A, type));
  PetscCall(MatSeqAIJSetPreallocation(*A, room, NULL));
  PetscCall(MatMPIAIJSetPreallocation(*A, room, NULL, room, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscReal Conductivity(const Grid *g, PetscInt node, PetscInt axis)
{
  const PetscInt tile = Place(g, node, 0) / 5 + Place(g, node, 1) / 5 + Place(g, node, 2) / 5;
  if (g->problem->equation == ANISOTROPY) return axis ? 0.01 : 1;
  return g->problem->equation == JUMPS && tile % 2 ? 1000 : 1;
}

static PetscErrorCode AddDiffusionRow(const Grid *g, PetscInt node, Mat A)
{
  const Equation equation = g->problem->equation;
  const PetscInt row = Number(g, node);
  PetscScalar diagonal = 0;
  PetscFunctionBeginUser;
  for (PetscInt axis = 0; axis < 3 && equation == IDENTITY_ROWS; axis++)
    if (Place(g, node, axis) % (g->side - 1) == 0) PetscFunctionReturn(MatSetValue(A, row, row, 1, ADD_VALUES));

  for (PetscInt axis = 0; axis < 3; axis++)
    for (PetscInt step = -1; step <= 1; step += 2) {
      const bool inside = Place(g, node, axis) + step >= 0 && Place(g, node, axis) + step < g->side;
      const PetscInt other = inside ? node + step * Stride(g, axis) : node;
      PetscScalar weight = 2 / (1 / Conductivity(g, node, axis) + 1 / Conductivity(g, other, axis));
      if (equation == CONVECTION && step < 0) weight += 0.5 / (PetscReal)(axis + 1);
      if (inside || equation != SINGULAR) diagonal += weight;
      if (inside) PetscCall(MatSetValue(A, row, Number(g, other), -weight, ADD_VALUES));
    }
#if defined(PETSC_USE_COMPLEX)
  if (equation == CONVECTION) diagonal += 0.05 * PETSC_i;
#endif
  PetscCall(MatSetValue(A, row, row, diagonal, ADD_VALUES));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Over the unit cell: the derivative of corner a's shape function along i, times that of b's along j. */
static PetscReal Integral(PetscInt dimensions, PetscInt a, PetscInt i, PetscInt b, PetscInt j)
{
  PetscReal product = 1;
  for (PetscInt axis = 0; axis < dimensions; axis++) {
    const PetscReal sign_a = a >> axis & 1 ? 1 : -1, sign_b = b >> axis & 1 ? 1 : -1;
    if (axis == i && axis == j) product *= sign_a * sign_b;
    else if (axis == i || axis == j) product *= (axis == i ? sign_a : sign_b) / 2;
    else product *= sign_a == sign_b ? 1.0 / 3 : 1.0 / 6;
  }
  return product;
}

/* Both of Lame's constants are 1, and stiff springs hold the side x = 0. */
static PetscErrorCode AddElasticCell(const Grid *g, PetscInt origin, Mat A)
{
  const PetscInt d = g->dimensions;
  PetscInt corner[8];
  PetscFunctionBeginUser;
  for (PetscInt axis = 0; axis < d; axis++)
    if (Place(g, origin, axis) == g->side - 1) PetscFunctionReturn(PETSC_SUCCESS);
  for (PetscInt a = 0; a < 1 << d; a++) corner[a] = origin + (a & 1) + (a >> 1 & 1) * g->side + (a >> 2) * Stride(g, 2);

  for (PetscInt a = 0; a < 1 << d; a++)
    for (PetscInt b = 0; b < 1 << d && Owns(g, corner[a]); b++) {
      const PetscInt row = Number(g, corner[a]), column = Number(g, corner[b]);
      PetscReal laplacian = a == b && Place(g, corner[a], 0) == 0 ? 10 : 0;
      PetscScalar block[9];
      for (PetscInt k = 0; k < d; k++) laplacian += Integral(d, a, k, b, k);
      for (PetscInt e = 0; e < d * d; e++)
        block[e] = Integral(d, a, e / d, b, e % d) + Integral(d, a, e % d, b, e / d) + (e / d == e % d ? laplacian : 0);
      PetscCall(MatSetValuesBlocked(A, 1, &row, 1, &column, block, ADD_VALUES));
    }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateCoordinates(const Grid *g, Vec *coordinates)
{
  PetscScalar *x;
  PetscFunctionBeginUser;
  PetscCall(VecCreateMPI(PETSC_COMM_WORLD, (g->end - g->first) * g->block, PETSC_DECIDE, coordinates));
  PetscCall(VecSetBlockSize(*coordinates, g->block));
  PetscCall(VecGetArray(*coordinates, &x));
  for (PetscInt node = 0; node < g->nodes; node++)
    for (PetscInt axis = 0; axis < g->block && Owns(g, node); axis++)
      x[(Number(g, node) - g->first) * g->block + axis] =
          g->problem->offset + (PetscReal)Place(g, node, axis) / (PetscReal)g->side;
  PetscCall(VecRestoreArray(*coordinates, &x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Triangles between points that were pushed off a grid, with the diagonals drawn at random. */
static PetscErrorCode CreateMesh(PetscInt side, DM *mesh)
{
  const PetscInt n = PetscGlobalRank ? 0 : side, squares = n ? (n - 1) * (n - 1) : 0;
  uint64_t seed = 5;
  PetscInt *cells;
  PetscReal *points;
  DM distributed;
  PetscFunctionBeginUser;
  PetscCall(PetscMalloc2(6 * squares, &cells, 2 * n * n, &points));
  for (PetscInt p = 0; p < 2 * n * n; p++)
    points[p] = (PetscReal)(p % 2 ? p / 2 / n : p / 2 % n) + 0.004 * (PetscReal)random_below(&seed, 100);
  for (PetscInt s = 0; s < squares; s++) {
    const PetscInt origin = s + s / (n - 1), ring[4] = {origin, origin + 1, origin + n + 1, origin + n};
    const PetscInt turn = random_below(&seed, 2);
    for (PetscInt k = 0; k < 6; k++) cells[6 * s + k] = ring[(turn + k - k / 3) % 4];
  }

  PetscCall(
      DMPlexCreateFromCellListPetsc(PETSC_COMM_WORLD, 2, 2 * squares, n * n, 3, PETSC_TRUE, cells, 2, points, mesh));
  PetscCall(PetscFree2(cells, points));
  PetscCall(DMPlexDistribute(*mesh, 0, NULL, &distributed));
  if (distributed) PetscCall(DMDestroy(mesh));
  if (distributed) *mesh = distributed;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Linear elements for -div grad u + u / 1000. */
static PetscErrorCode AssembleOnMesh(PetscInt side, MatType type, Mat *A)
{
  const PetscInt components = 1, unknowns[3] = {1, 0, 0};
  PetscInt first, end;
  PetscSection section;
  DM mesh;
  PetscFunctionBeginUser;
  PetscCall(CreateMesh(side, &mesh));
  PetscCall(DMSetNumFields(mesh, 1));
  PetscCall(DMSetBasicAdjacency(mesh, PETSC_FALSE, PETSC_TRUE));
  PetscCall(DMPlexCreateSection(mesh, NULL, &components, unknowns, 0, NULL, NULL, NULL, NULL, &section));
  PetscCall(DMSetLocalSection(mesh, section));
  PetscCall(PetscSectionDestroy(&section));
  PetscCall(DMSetMatType(mesh, type));
  PetscCall(DMCreateMatrix(mesh, A));

  PetscCall(DMPlexGetHeightStratum(mesh, 0, &first, &end));
  for (PetscInt cell = first; cell < end; cell++) {
    PetscReal origin[2], jacobian[4], inverse[4], determinant;
    PetscScalar element[9];
    PetscCall(DMPlexComputeCellGeometryAffineFEM(mesh, cell, origin, jacobian, inverse, &determinant));
    const PetscReal slope[3][2] = {
        {-inverse[0] - inverse[2], -inverse[1] - inverse[3]}, {inverse[0], inverse[1]}, {inverse[2], inverse[3]}};
    for (int e = 0; e < 9; e++)
      element[e] = PetscAbsReal(determinant) / 2 *
                   (slope[e / 3][0] * slope[e % 3][0] + slope[e / 3][1] * slope[e % 3][1] + (e % 4 ? 0 : 0.001));
    PetscCall(DMPlexMatSetClosure(mesh, NULL, NULL, *A, cell, element, ADD_VALUES));
  }
  PetscCall(DMDestroy(&mesh));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode Assemble(const Problem *problem, MatType type, Mat *A, Vec *coordinates)
{
  const Equation equation = problem->equation;
  const bool elastic = equation == ELASTICITY_2D || equation == ELASTICITY_3D;
  Grid g = {.problem = problem, .dimensions = equation == ELASTICITY_2D || equation == UNSTRUCTURED ? 2 : 3};
  PetscFunctionBeginUser;
  g.side = (PetscInt)round(pow((double)problem->nodes, 1.0 / (double)g.dimensions));
  g.nodes = Stride(&g, g.dimensions);
  g.block = elastic ? g.dimensions : 1;
  *coordinates = NULL;

  if (equation == UNSTRUCTURED) PetscCall(AssembleOnMesh(g.side, type, A));
  else PetscCall(CreateMatrix(&g, type, elastic ? PetscPowInt(3, g.dimensions) : 7, A));
  for (PetscInt node = 0; node < g.nodes && equation != UNSTRUCTURED; node++) {
    if (elastic) PetscCall(AddElasticCell(&g, node, *A));
    else if (Owns(&g, node)) PetscCall(AddDiffusionRow(&g, node, *A));
  }
  PetscCall(MatAssemblyBegin(*A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(*A, MAT_FINAL_ASSEMBLY));
  if (elastic) PetscCall(CreateCoordinates(&g, coordinates));
  PetscFunctionReturn(PETSC_SUCCESS);
}
