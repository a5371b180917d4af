#include "petsc/mat/balance.h"

#include "petsc/mat/host_csr.h"

bool HmRowsAreUneven(Mat block, PetscReal ratio)
{
  const hm_index *start = HmHostPattern(block).start;
  int64_t longest = 0, filled = 0;
  for (PetscInt i = 0; start && i < block->rmap->n; i++) {
    longest = PetscMax(longest, start[i + 1] - start[i]);
    filled += start[i + 1] > start[i];
  }
  return (double)longest * (double)filled > ratio * (double)HmHostEntries(block);
}
