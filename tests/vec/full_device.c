static const char help[] = "Each device operation while one rank's device has no room, against host vectors.\n";
#include "backend.h"
#include "model.h"

enum { ROWS = 23, OURS = 0, HOST = 1 };

static PetscErrorCode Run(const Operation *operation, uint64_t seed, int side, Step *s)
{
  PetscFunctionBeginUser;
  *s = (Step){
      .n = ROWS, .N = ROWS * PetscGlobalSize, .first = ROWS * PetscGlobalRank, .seed = seed, .a = 2, .b = -3, .c = 0.5};
  for (int i = 0; i < VECTORS; i++) {
    PetscCall(VecCreateMPI(PETSC_COMM_WORLD, s->n, s->N, s->all + i));
    PetscCall(FillOnHost(s->all[i], seed + (uint64_t)i));
    if (side == OURS) PetscCall(VecSetType(s->all[i], VECHIP));
  }
  s->x = s->all[0];
  s->y = s->all[1];
  s->z = s->all[2];
  PetscCall(operation->run(s));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  const PetscReal tolerance = 1e6 * PETSC_MACHINE_EPSILON;
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(PetscOptionsSetValue(NULL, "-vec_mdot_use_gemv", "0")); /* it goes wrong if a vector is listed twice */
  PetscCall(HipmatSynchronize());
  if (!PetscGlobalRank) hm_emu_limit_memory((size_t)Counter("device memory in use") + 1);

  for (uint64_t seed = 1; seed <= 4; seed++) {
    for (const Operation *operation = DeviceOperations; operation->name; operation++) {
      Step steps[2];
      for (int side = OURS; side <= HOST; side++) PetscCall(Run(operation, 1000003 * seed, side, steps + side));
      for (int j = 0; j < MOST_TERMS; j++)
        Expect(PetscAbsScalar(steps[OURS].result[j] - steps[HOST].result[j]) <= tolerance, "%s: result %d differs",
               operation->name, j);
      for (int i = 0; i < VECTORS; i++) {
        PetscCall(ExpectSameEntries(operation->name, steps[OURS].all[i], steps[HOST].all[i], tolerance));
        for (int side = OURS; side <= HOST; side++) PetscCall(VecDestroy(steps[side].all + i));
      }
    }
  }
  Expect(PetscGlobalRank || (Counter("host fallbacks") && !Counter("device Vec calls")), "The device was not full");
  Expect(!PetscGlobalRank || (!Counter("host fallbacks") && Counter("device Vec calls")), "Another rank fell back");
  PetscCall(PetscFinalize());
  return 0;
}
