/* What the Vec and fault tests share. */
#pragma once

#include "hipmat.h"
#include "random.h"

#if PETSC_VERSION_LT(3, 19, 0)
#define PETSC_SUCCESS 0
#endif

#define Expect(condition, ...) PetscCheck(condition, PETSC_COMM_SELF, PETSC_ERR_USER, __VA_ARGS__)
#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))

static inline PetscInt64 Counter(const char name[])
{
  PetscInt64 value;
  PetscCallAbort(PETSC_COMM_SELF, HipmatGetCounter(name, &value));
  return value;
}

/* In a PETSc with a GPU the device vectors are PETSc's own, and our counters do not see them. */
static inline PetscBool VectorsAreOurs(void) { return getenv("HIPMAT_TEST_PETSC_VECTORS") ? PETSC_FALSE : PETSC_TRUE; }

/* From -3 to 3, in both parts of a complex number. */
static inline PetscScalar SmallScalar(uint64_t *seed)
{
  PetscScalar value = random_below(seed, 7) - 3;
#if defined(PETSC_USE_COMPLEX)
  if (random_below(seed, 2)) value += (random_below(seed, 7) - 3) * PETSC_i;
#endif
  return value;
}

/* The entries depend on the seed and the global index only. */
static inline PetscErrorCode FillOnHost(Vec v, uint64_t seed)
{
  PetscInt first, end;
  PetscScalar *array;
  PetscFunctionBeginUser;
  PetscCall(VecGetOwnershipRange(v, &first, &end));
  PetscCall(VecGetArrayWrite(v, &array));
  for (PetscInt i = 0; i < end; i++) {
    const PetscScalar value = SmallScalar(&seed);
    if (i >= first) array[i - first] = value;
  }
  PetscCall(VecRestoreArrayWrite(v, &array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Its ghosts are few. The diagonal rises by `growth` from the first row to the last. */
static inline PetscErrorCode CreateTridiagonal(MatType type, PetscInt rows, PetscReal diagonal, PetscReal growth,
                                               Mat *A)
{
  PetscInt first, end;
  PetscFunctionBeginUser;
  PetscCall(MatCreate(PETSC_COMM_WORLD, A));
  PetscCall(MatSetSizes(*A, PETSC_DECIDE, PETSC_DECIDE, rows, rows));
  PetscCall(MatSetType(*A, type));
  PetscCall(MatSetUp(*A));
  PetscCall(MatGetOwnershipRange(*A, &first, &end));
  for (PetscInt i = first; i < end; i++) {
    const PetscInt columns[] = {i - 1, i, i + 1 < rows ? i + 1 : -1};
    const PetscScalar values[] = {-1, diagonal + growth * (PetscReal)i / (PetscReal)rows, -1};
    PetscCall(MatSetValues(*A, 1, &i, 3, columns, values, INSERT_VALUES));
  }
  PetscCall(MatAssemblyBegin(*A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(*A, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Compares this rank's entries, on the host. */
static inline PetscErrorCode ExpectSameEntries(const char what[], Vec got, Vec expected, PetscReal tolerance)
{
  const PetscScalar *a, *b;
  PetscInt n;
  PetscFunctionBeginUser;
  PetscCall(VecGetLocalSize(expected, &n));
  PetscCall(VecGetArrayRead(got, &a));
  PetscCall(VecGetArrayRead(expected, &b));
  for (PetscInt i = 0; i < n; i++)
    Expect(PetscAbsScalar(a[i] - b[i]) <= tolerance || (PetscIsInfOrNanScalar(a[i]) && PetscIsInfOrNanScalar(b[i])),
           "%s: local entry %" PetscInt_FMT " is %g, not %g", what, i, (double)PetscRealPart(a[i]),
           (double)PetscRealPart(b[i]));
  PetscCall(VecRestoreArrayRead(expected, &b));
  PetscCall(VecRestoreArrayRead(got, &a));
  PetscFunctionReturn(PETSC_SUCCESS);
}
