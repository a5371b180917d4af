static const char help[] = "What the program sees of its vectors during a solve on the device, and after an error.\n";
#include "problem.h"

#include <unistd.h>

enum { ITERATIONS = 6, SEEN_AT = 3, PLACES = 3 };

typedef enum { LENT, LENT_TO_OURS, OUT, OWN, KINDS } Kind;
typedef enum { IDLE, READS, WRITES_MIDDLE, WRITES_EDGE, ASKS, BUILDS, UPDATES_GHOSTS, FAILS, ACTIONS } Action;
typedef enum { MONITOR, TEST, SHELL, CALLERS } Caller;

typedef struct {
  Action action;
  Vec x;
  PetscScalar *array; /* NULL unless the program can see it */
  PetscInt n, calls;
  PetscScalar seen[PLACES];
} Observer;

static void Sample(Observer *o, const PetscScalar array[])
{
  const PetscInt places[PLACES] = {0, o->n / 2, o->n - 1};
  for (int i = 0; i < PLACES; i++) o->seen[i] = array[places[i]];
}

static PetscErrorCode SampleVector(Observer *o, Vec v, PetscBool ghost)
{
  const PetscScalar *array;
  PetscFunctionBeginUser;
  PetscCall(VecGetArrayRead(v, &array));
  Sample(o, array);
  if (ghost) o->seen[0] = array[o->n];
  PetscCall(VecRestoreArrayRead(v, &array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SampleGhost(Observer *o)
{
  Vec local;
  PetscFunctionBeginUser;
  PetscCall(VecGhostUpdateBegin(o->x, INSERT_VALUES, SCATTER_FORWARD));
  PetscCall(VecGhostUpdateEnd(o->x, INSERT_VALUES, SCATTER_FORWARD));
  PetscCall(VecGhostGetLocalForm(o->x, &local));
  PetscCall(SampleVector(o, local, PETSC_TRUE));
  PetscCall(VecGhostRestoreLocalForm(o->x, &local));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Observe(Observer *o, KSP ksp)
{
  Vec built;
  PetscFunctionBeginUser;
  if (++o->calls != SEEN_AT) PetscFunctionReturn(PETSC_SUCCESS);

  if (o->action == READS) Sample(o, o->array);
  if (o->action == WRITES_MIDDLE) o->array[o->n / 2] += 1;
  if (o->action == WRITES_EDGE) o->array[0] += 1;
  if (o->action == ASKS) PetscCall(SampleVector(o, o->x, PETSC_FALSE));
  if (o->action == UPDATES_GHOSTS) PetscCall(SampleGhost(o));
  if (o->action == BUILDS && ksp) {
    PetscCall(KSPBuildSolution(ksp, NULL, &built));
    PetscCall(SampleVector(o, built, PETSC_FALSE));
  }
  PetscFunctionReturn(o->action == FAILS ? PETSC_ERR_USER : PETSC_SUCCESS);
}

static PetscErrorCode Monitor(KSP ksp, PETSC_UNUSED PetscInt i, PETSC_UNUSED PetscReal norm, void *o)
{
  return Observe(o, ksp);
}

static PetscErrorCode Test(KSP ksp, PETSC_UNUSED PetscInt i, PETSC_UNUSED PetscReal norm, KSPConvergedReason *reason,
                           void *o)
{
  *reason = KSP_CONVERGED_ITERATING;
  return Observe(o, ksp);
}

static PetscErrorCode Precondition(PC pc, Vec x, Vec y)
{
  Observer *o;
  PetscFunctionBeginUser;
  PetscCall(PCShellGetContext(pc, &o));
  PetscCall(Observe(o, NULL));
  PetscCall(VecCopy(x, y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateSolver(Mat A, Caller caller, Observer *o, KSP *ksp)
{
  PC pc;
  PetscFunctionBeginUser;
  PetscCall(KSPCreate(PETSC_COMM_WORLD, ksp));
  PetscCall(KSPSetOperators(*ksp, A, A));
  PetscCall(KSPSetType(*ksp, KSPCG));
  PetscCall(KSPSetTolerances(*ksp, 0, 0, PETSC_DEFAULT, ITERATIONS));
  PetscCall(KSPGetPC(*ksp, &pc));
  PetscCall(PCSetType(pc, caller == SHELL ? PCSHELL : PCNONE));
  if (caller != SHELL) PetscCall(KSPSetFromOptions(*ksp));

  if (caller == MONITOR) PetscCall(KSPMonitorSet(*ksp, Monitor, o, NULL));
  if (caller == TEST) PetscCall(KSPSetConvergenceTest(*ksp, Test, o, NULL));
  if (caller == SHELL) PetscCall(PCShellSetContext(pc, o));
  if (caller == SHELL) PetscCall(PCShellSetApply(pc, Precondition));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The lent array begins inside a page. */
static PetscErrorCode CreateSolution(Side side, Kind kind, PetscScalar memory[], Observer *o)
{
  const PetscInt ghost = ROWS / 2;
  const bool lent = kind == LENT || kind == LENT_TO_OURS;
  PetscFunctionBeginUser;
  if (lent) o->array = memory + 3;
  PetscCall(VecCreateGhostWithArray(PETSC_COMM_WORLD, o->n, ROWS, 1, &ghost, o->array, &o->x));
  if (kind == LENT_TO_OURS && side == OURS) PetscCall(VecSetType(o->x, VECHIP));
  if (kind == OUT) PetscCall(VecGetArray(o->x, &o->array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Solve(KSP ksp, Vec b, const Observer *o, double *moved)
{
  PetscFunctionBeginUser;
  *moved = -VectorsMoved();
  PetscCall(PetscPushErrorHandler(PetscReturnErrorHandler, NULL));
  const PetscErrorCode error = KSPSolve(ksp, b, o->x);
  PetscCall(PetscPopErrorHandler());
  *moved += VectorsMoved();
  Expect(error == (o->action == FAILS ? PETSC_ERR_USER : PETSC_SUCCESS), "The solve returned %d", (int)error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* b goes in, and x in and out. An iteration adds at most two partial pages on each rank, halos and scalars. */
static double MostMoved(Kind kind)
{
  const double edges = 2.0 * (double)sysconf(_SC_PAGESIZE) * PetscGlobalSize / (ROWS * sizeof(PetscScalar));
  const int zeroing = kind == LENT_TO_OURS; /* KSPSolve() has the device do that, and it is copied out */
  return 3 + zeroing + ITERATIONS * ((kind == OWN ? 0 : edges) + MOST_VECTORS / 2);
}

static PetscErrorCode Run(Mat A, Side side, Kind kind, Caller caller, Observer *o, PetscScalar result[])
{
  const PetscScalar *entries;
  PetscScalar *memory;
  double moved;
  KSP ksp;
  Vec b;
  PetscFunctionBeginUser;
  PetscCall(PetscCalloc1(o->n + 4, &memory));
  PetscCall(CreateSolution(side, kind, memory, o));
  PetscCall(VecCreateMPI(PETSC_COMM_WORLD, o->n, ROWS, &b));
  PetscCall(FillOnHost(b, 1));
  PetscCall(CreateSolver(A, caller, o, &ksp));

  PetscCall(Solve(ksp, b, o, &moved));
  if (o->action == IDLE) Expect(moved < MostMoved(kind), "A solve of kind %d moved %g vectors", kind, moved);
  if (o->array) PetscCall(PetscArraycpy(result, o->array, o->n));
  PetscCall(VecGetArrayRead(o->x, &entries));
  if (!o->array) PetscCall(PetscArraycpy(result, entries, o->n));
  PetscCall(VecRestoreArrayRead(o->x, &entries));
  Expect(!IsDeviceVector(b) && IsDeviceVector(o->x) == (kind == LENT_TO_OURS && side == OURS), "A type has changed");

  if (kind == OUT) PetscCall(VecRestoreArray(o->x, &o->array));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&o->x));
  PetscCall(VecDestroy(&b));
  PetscCall(PetscFree(memory));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Compare(const Mat A[2], Kind kind, Action action, Caller caller)
{
  static PetscScalar result[2][ROWS];
  Observer o[2] = {{.action = action}, {.action = action}};
  PetscFunctionBeginUser;
  for (Side side = HOST; side <= OURS; side++) {
    PetscCall(MatGetLocalSize(A[side], &o[side].n, NULL));
    PetscCall(Run(A[side], side, kind, caller, o + side, result[side]));
  }

  for (int i = 0; i < PLACES; i++)
    Expect(PetscAbsScalar(o[OURS].seen[i] - o[HOST].seen[i]) < TOLERANCE, "Kind %d, action %d saw old entries", kind,
           action);
  for (PetscInt i = 0; i < o->n; i++)
    Expect(PetscAbsScalar(result[OURS][i] - result[HOST][i]) < TOLERANCE, "Kind %d, action %d ends wrong", kind,
           action);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DoubledDot(Vec x, Vec y, PetscScalar *dot)
{
  PetscFunctionBeginUser;
  PetscCall(VecMDot(x, 1, &y, dot));
  *dot *= 2;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ExpectOwnDot(KSP ksp, PETSC_UNUSED PetscInt i, PETSC_UNUSED PetscReal r, PETSC_UNUSED void *none)
{
  PetscScalar dot;
  PetscReal norm;
  Vec b;
  PetscFunctionBeginUser;
  PetscCall(KSPGetRhs(ksp, &b));
  PetscCall(VecDot(b, b, &dot));
  PetscCall(VecNorm(b, NORM_2, &norm));
  Expect(PetscAbsScalar(dot / (norm * norm) - 2) < TOLERANCE, "The program's inner product was replaced");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode KeepsOwnArithmetic(Mat A)
{
  Observer idle = {.action = IDLE};
  KSP ksp;
  Vec b, x;
  PetscFunctionBeginUser;
  PetscCall(VecCreateMPI(PETSC_COMM_WORLD, PETSC_DECIDE, ROWS, &b));
  PetscCall(VecDuplicate(b, &x));
  PetscCall(VecSet(b, 1));
  PetscCall(VecSetOperation(b, (VecOperation)3, (void *)DoubledDot)); /* the dot has no name there */
  PetscCall(CreateSolver(A, MONITOR, &idle, &ksp));
  PetscCall(KSPMonitorSet(ksp, ExpectOwnDot, NULL, NULL));
  PetscCall(KSPSolve(ksp, b, x));

  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&b));
  PetscCall(VecDestroy(&x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  int count = 0;
  Mat A[2];
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  for (Side side = HOST; side <= OURS; side++) PetscCall(CreateLaplacian(TypeFor(side), 0.01, A + side));
  PetscCall(KeepsOwnArithmetic(A[OURS]));

  for (Kind kind = LENT; kind < KINDS; kind++) {
    for (Action action = IDLE; action < ACTIONS; action++) {
      const bool uses_array = action == READS || action == WRITES_MIDDLE || action == WRITES_EDGE;
      if (kind != OWN || !uses_array) PetscCall(Compare(A, kind, action, (Caller)(count++ % CALLERS)));
    }
  }

  for (Side side = HOST; side <= OURS; side++) PetscCall(MatDestroy(A + side));
  PetscCall(PetscFinalize());
  return 0;
}
