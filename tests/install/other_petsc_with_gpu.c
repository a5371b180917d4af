/* Poses as a PETSc that differs from this one only in whether it has HIP, by answering for it. */
#include <petscsys.h>

PetscErrorCode PetscHasExternalPackage(const char pkg[], PetscBool *has)
{
  char wanted[64];
  (void)snprintf(wanted, sizeof wanted, ":%s:", pkg);
  const int really_has = strstr(PETSC_HAVE_PACKAGES, wanted) != NULL;
  *has = really_has != !strcmp(pkg, "hip") ? PETSC_TRUE : PETSC_FALSE;
  return 0;
}

int main(int argc, char **argv) { return PetscInitialize(&argc, &argv, NULL, NULL) || PetscFinalize(); }
