static const char help[] = "Extremes, signs and weighted errors against the host, with ties, zeros, Inf and NaN.\n";
#include "petsc_test.h"

#include <stdbool.h>

enum { OURS = 0, HOST = 1, VECTORS = 5, RESULTS = 20, ROUNDS = 48, SEVERAL_BLOCKS = 4500 };
enum { KINDS = 5, FINITE_KINDS = 3 };

/* Each kind of round adds values to those of the one before. */
static PetscErrorCode Fill(Vec v, int round, uint64_t seed)
{
  static const PetscReal values[] = {-0.0, 0, -1, -2.5, 3, 0.125, INFINITY, -INFINITY, NAN};
  static const int first_few[KINDS] = {2, 4, 6, 8, 9};
  PetscScalar *array;
  PetscInt n;
  PetscFunctionBeginUser;
  PetscCall(VecGetLocalSize(v, &n));
  PetscCall(VecGetArray(v, &array));
  for (PetscInt i = 0; i < n; i++) {
    /* In a long vector they are rare, so that the first one can be in any block. */
    const bool filler = n >= SEVERAL_BLOCKS && random_below(&seed, 400);
    array[i] = filler ? -0.5 : values[random_below(&seed, first_few[round % KINDS])];
  }
  PetscCall(VecRestoreArray(v, &array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Measure(Vec v[], int round, PetscReal result[])
{
  PetscInt index[3];
  PetscFunctionBeginUser;
  PetscCall(VecMax(v[0], NULL, result++));
  PetscCall(VecMin(v[0], NULL, result++));
  PetscCall(VecMax(v[1], index, result++));
  PetscCall(VecMin(v[1], index + 1, result++));
  for (int i = 0; i < 2; i++) *result++ = (PetscReal)index[i];

#if PETSC_VERSION_GE(3, 20, 0)
  for (int largest = 0; largest < 2; largest++, result += 6) {
    PetscCall(VecErrorWeightedNorms(v[0], v[1], round & 1 ? v[2] : NULL, largest ? NORM_INFINITY : NORM_2,
                                    round % 3 ? 0.25 : 0, round & 2 ? v[3] : NULL, 0.5, round & 4 ? v[4] : NULL,
                                    round & 8 ? 0.25 : -1, result, index, result + 1, index + 1, result + 2,
                                    index + 2));
    for (int i = 0; i < 3; i++) result[3 + i] = (PetscReal)index[i];
  }
#endif
#if PETSC_VERSION_GE(3, 25, 0)
  PetscCall(VecPointwiseSign(v[2], v[round & 1 ? 2 : 3], (VecSignMode)(round % 3)));
#endif
  (void)round;
  PetscCall(VecExp(v[3]));
  PetscCall(VecLog(v[4]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool Same(PetscReal ours, PetscReal host)
{
  if (isnan(host)) return isnan(ours);
  if (host == 0 || isinf(host)) return ours == host && !signbit(ours) == !signbit(host);
  return PetscAbsReal(ours - host) <= SEVERAL_BLOCKS * PETSC_MACHINE_EPSILON * PetscAbsReal(host); /* a long sum */
}

static PetscErrorCode CompareEntries(int round, int which, Vec ours, Vec host, PetscInt n)
{
  const PetscScalar *a, *b;
  PetscFunctionBeginUser;
  PetscCall(VecGetArrayRead(ours, &a));
  PetscCall(VecGetArrayRead(host, &b));
  for (PetscInt i = 0; i < n; i++)
    Expect(Same(PetscRealPart(a[i]), PetscRealPart(b[i])) && Same(PetscImaginaryPart(a[i]), PetscImaginaryPart(b[i])),
           "Round %d, vector %d: %g, not %g", round, which, (double)PetscRealPart(a[i]), (double)PetscRealPart(b[i]));
  PetscCall(VecRestoreArrayRead(host, &b));
  PetscCall(VecRestoreArrayRead(ours, &a));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Compare(int round)
{
  static const PetscInt sizes[] = {0, 1, 2, 7, 0, 70, SEVERAL_BLOCKS};
  const PetscInt n = sizes[(round + (round % 2 ? 3 : 4) * PetscGlobalRank) % LENGTH(sizes)];
  PetscReal result[2][RESULTS] = {{0}};
  Vec v[2][VECTORS];
  PetscFunctionBeginUser;
  for (int i = 0; i < VECTORS; i++) {
    PetscScalar *array;
    for (int side = OURS; side <= HOST; side++) {
      PetscCall(VecCreate(PETSC_COMM_WORLD, &v[side][i]));
      PetscCall(VecSetSizes(v[side][i], n, PETSC_DECIDE));
      PetscCall(VecSetType(v[side][i], side == OURS ? VECHIP : VECSTANDARD));
      PetscCall(Fill(v[side][i], round, 0x9e3779b97f4a7c15ULL * (uint64_t)(1 + i + 8 * round + 999 * PetscGlobalRank)));
    }
    PetscCall(VecHIPGetArray(v[OURS][i], &array)); /* the host's copy is now out of date */
    PetscCall(VecHIPRestoreArray(v[OURS][i], &array));
  }

  const PetscInt64 before = Counter("bytes to host"),
                   uses = Counter("host fallbacks") + Counter("host reads of vectors");
  PetscCall(Measure(v[OURS], round, result[OURS]));
  Expect(Counter("bytes to host") - before <= (PetscInt64)(2 * sizeof(PetscScalar[RESULTS])) &&
             Counter("host fallbacks") + Counter("host reads of vectors") == uses,
         "Round %d left the device", round);
  PetscCall(Measure(v[HOST], round, result[HOST]));
  for (int side = OURS; side <= HOST; side++) /* a NaN sends it to the host */
    PetscCall(VecMaxPointwiseDivide(v[side][0], v[side][1], &result[side][RESULTS - 1]));
  /* From PETSc 3.19 into 3.23, a host vector gives only its own rank's part. */
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &result[HOST][RESULTS - 1], 1, MPIU_REAL, MPIU_MAX, PETSC_COMM_WORLD));

  for (int j = 0; j < RESULTS; j++) {
    /* MPI_MAX and MPI_MIN do not say which zero wins, or whether a NaN does. */
    const bool by_mpi = PetscGlobalSize > 1 && (j < 2 || j == RESULTS - 1);
    if (by_mpi && (result[OURS][j] == result[HOST][j] || round % KINDS >= FINITE_KINDS)) continue;
    Expect(Same(result[OURS][j], result[HOST][j]), "Round %d: result %d is %g, not %g", round, j,
           (double)result[OURS][j], (double)result[HOST][j]);
  }
  for (int i = 0; i < VECTORS; i++) {
    PetscCall(CompareEntries(round, i, v[OURS][i], v[HOST][i], n));
    for (int side = OURS; side <= HOST; side++) PetscCall(VecDestroy(&v[side][i]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  for (int round = 0; round < ROUNDS; round++) PetscCall(Compare(round));
  PetscCall(PetscFinalize());
  return 0;
}
