#include "problems.h"

enum { CORNERS = 8, NEIGHBOURS = 27 };

PetscInt MultigridSide(double nodes, PetscInt *levels)
{
  const double cells = fmax(cbrt(nodes) - 1, 4);
  const int halvings = (int)fmax(log2(cells / 4), 1);
  if (levels) *levels = halvings + 1;
  return (PetscInt)(llround(cells / (1 << halvings)) << halvings) + 1;
}

static PetscErrorCode MakeStencil(PetscInt side, bool box, int unknowns, Csr *a)
{
  const char *error = family_stencil(side, box, unknowns, a);
  PetscFunctionBeginUser;
  PetscCheck(!error, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE, "Cannot generate the matrix: %s", error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MakeFamily(Family family, ValueKind values, const FamilySize *size, Csr *a)
{
  const char *error = family_pattern(family, size, a);
  PetscFunctionBeginUser;
  if (!error) error = family_values(family, values, size, a);
  PetscCheck(!error, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE, "Cannot generate %s: %s", family_names[family], error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MakePoisson(PetscInt side, Csr *a)
{
  PetscFunctionBeginUser;
  PetscCall(MakeStencil(side, false, 1, a));
  for (hm_index i = 0; i < a->rows; i++)
    for (hm_index k = a->start[i]; k < a->start[i + 1]; k++) a->value[k] = a->column[k] == i ? 6 : -1;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Over the unit cube: the integral of corner a's shape function derived along i, times corner b's derived along j. */
static double GradientProduct(int a, int i, int b, int j)
{
  double product = 1;
  for (int d = 0; d < 3; d++) {
    const int slope_a = 2 * (a >> d & 1) - 1, slope_b = 2 * (b >> d & 1) - 1;
    if (d == i && d == j) product *= slope_a * slope_b;
    else if (d == i || d == j) product *= (d == i ? slope_a : slope_b) / 2.0;
    else product *= slope_a == slope_b ? 1 / 3.0 : 1 / 6.0;
  }
  return product;
}

static double Stiffness(int a, int i, int b, int j)
{
  const double lambda = 1.5, mu = 1; /* a Poisson's ratio of 0.3 */
  double sum = lambda * GradientProduct(a, i, b, j) + mu * GradientProduct(a, j, b, i);
  for (int d = 0; d < 3 && i == j; d++) sum += mu * GradientProduct(a, d, b, d);
  return sum;
}

/* The three rows of a node, whose `place` in each direction is -1 at the low end, 1 at the high end, or 0. */
static void NodeRows(const int place[3], PetscScalar value[])
{
  double sum[3][NEIGHBOURS][3] = {{{0}}};
  for (int a = 0; a < CORNERS; a++) {
    bool exists = true;
    /* The elements under the lowest layer exist, and their lower nodes are fixed. */
    for (int d = 0; d < 3; d++) exists &= a >> d & 1 ? place[d] >= 0 || d == 2 : place[d] <= 0;
    for (int b = 0; exists && b < CORNERS; b++) {
      const int neighbour = 13 + (b & 1) - (a & 1) + 3 * ((b >> 1 & 1) - (a >> 1 & 1)) + 9 * ((b >> 2) - (a >> 2));
      for (int k = 0; k < 9; k++) sum[k / 3][neighbour][k % 3] += Stiffness(a, k / 3, b, k % 3);
    }
  }
  for (int i = 0; i < 3; i++)
    for (int n = 0; n < NEIGHBOURS; n++) {
      const bool outside = (n % 3 - 1) * place[0] > 0 || (n / 3 % 3 - 1) * place[1] > 0 || (n / 9 - 1) * place[2] > 0;
      for (int j = 0; j < 3 && !outside; j++) *value++ = (PetscReal)sum[i][n][j];
    }
}

PetscErrorCode MakeElasticity(PetscInt side, Csr *a)
{
  const PetscScalar *known[NEIGHBOURS] = {0}; /* the rows of an earlier node in the same place */
  PetscFunctionBeginUser;
  PetscCall(MakeStencil(side, true, 3, a));
  for (int64_t node = 0; node < a->rows / 3; node++) {
    const int64_t at[3] = {node % side, node / side % side, node / side / side};
    PetscScalar *value = a->value + a->start[3 * node];
    int place[3];
    for (int d = 0; d < 3; d++) place[d] = (at[d] == side - 1) - (at[d] == 0);
    const int kind = 13 + place[0] + 3 * place[1] + 9 * place[2];
    if (known[kind]) PetscCall(PetscArraycpy(value, known[kind], 3 * csr_length(a, 3 * node)));
    else NodeRows(place, value);
    known[kind] = value;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode AttachRigidBodyModes(PetscInt side, Mat A)
{
  MatNullSpace modes;
  PetscInt first, end;
  PetscScalar *x;
  Vec coordinates;
  PetscFunctionBeginUser;
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  PetscCall(VecCreate(PetscObjectComm((PetscObject)A), &coordinates));
  PetscCall(VecSetSizes(coordinates, end - first, PETSC_DECIDE));
  PetscCall(VecSetBlockSize(coordinates, 3));
  PetscCall(VecSetType(coordinates, VECSTANDARD));
  PetscCall(VecGetArrayWrite(coordinates, &x));
  for (int64_t node = first / 3; node < end / 3; node++)
    for (int64_t d = 0, rest = node; d < 3; d++, rest /= side) x[3 * node + d - first] = (PetscReal)(rest % side);
  PetscCall(VecRestoreArrayWrite(coordinates, &x));
  PetscCall(MatNullSpaceCreateRigidBody(coordinates, &modes));
  PetscCall(MatSetBlockSize(A, 3));
  PetscCall(MatSetNearNullSpace(A, modes));
  PetscCall(MatNullSpaceDestroy(&modes));
  PetscCall(VecDestroy(&coordinates));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MakeInterpolation(PetscInt side, Csr *p)
{
  const PetscInt coarse = side / 2 + 1;
  const size_t per_line = (size_t)side + (size_t)side / 2, entries = per_line * per_line * per_line;
  PetscFunctionBeginUser;
  *p = (Csr){.rows = side * side * side, .columns = coarse * coarse * coarse};
  p->start = calloc((size_t)p->rows + 1, sizeof *p->start);
  p->column = calloc(entries, sizeof *p->column);
  p->value = calloc(entries, sizeof *p->value);
  PetscCheck(p->start && p->column && p->value, PETSC_COMM_SELF, PETSC_ERR_MEM, "No memory for the interpolation");
  for (PetscInt row = 0, k = 0; row < p->rows; p->start[++row] = k) {
    const PetscInt x = row % side, y = row / side % side, z = row / side / side;
    const int between = (int)(x % 2 + 2 * (y % 2) + 4 * (z % 2));
    for (int corner = 0; corner < CORNERS; corner++) {
      if (corner & ~between) continue;
      p->column[k] = ((z / 2 + corner / 4) * coarse + y / 2 + corner / 2 % 2) * coarse + x / 2 + corner % 2;
      p->value[k++] = 1 / (PetscReal)(1 << __builtin_popcount((unsigned)between));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
