! Solves a 1D Poisson problem. The options alone put it on the GPU:
!
!   solve-fortran -dll_append libhipmat.so -mat_type sellhip -vec_type hip -hipmat_view
program solve
#include <petsc/finclude/petscksp.h>
  use petscksp
  implicit none
  PetscInt, parameter :: n = 100
  PetscScalar, parameter :: one = 1
  PetscInt :: row, column, first, last, iterations
  PetscScalar :: entry
  PetscReal :: error
  PetscErrorCode :: ierr
  Mat :: A
  Vec :: x, b
  KSP :: ksp
  PC :: pc
  character(len=80) :: line

  PetscCallA(PetscInitialize(ierr))
  PetscCallA(MatCreate(PETSC_COMM_WORLD, A, ierr))
  PetscCallA(MatSetSizes(A, PETSC_DECIDE, PETSC_DECIDE, n, n, ierr))
  PetscCallA(MatSetFromOptions(A, ierr))
  PetscCallA(MatSetUp(A, ierr))
  PetscCallA(MatGetOwnershipRange(A, first, last, ierr))
  do row = first, last - 1
    do column = row - 1, row + 1
      entry = merge(2, -1, row == column)
      if (column < 0 .or. column == n) cycle
      PetscCallA(MatSetValue(A, row, column, entry, INSERT_VALUES, ierr))
    end do
  end do
  PetscCallA(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY, ierr))
  PetscCallA(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY, ierr))

  PetscCallA(MatCreateVecs(A, x, b, ierr))
  PetscCallA(VecSet(x, one, ierr))
  PetscCallA(MatMult(A, x, b, ierr))
  PetscCallA(KSPCreate(PETSC_COMM_WORLD, ksp, ierr))
  PetscCallA(KSPSetOperators(ksp, A, A, ierr))
  PetscCallA(KSPSetType(ksp, KSPCG, ierr))
  PetscCallA(KSPGetPC(ksp, pc, ierr))
  PetscCallA(PCSetType(pc, PCJACOBI, ierr))
  PetscCallA(KSPSetFromOptions(ksp, ierr))
  PetscCallA(KSPSolve(ksp, b, x, ierr))

  PetscCallA(KSPGetIterationNumber(ksp, iterations, ierr))
  PetscCallA(VecShift(x, -one, ierr))
  PetscCallA(VecNorm(x, NORM_INFINITY, error, ierr))
  write (line, '("iterations: ", i0, a, "error: ", es8.2)') iterations, new_line('a'), error
  PetscCallA(PetscPrintf(PETSC_COMM_WORLD, trim(line)//new_line('a'), ierr))
  if (.not. error < 1e-4) error stop 'The error is too large'

  PetscCallA(KSPDestroy(ksp, ierr))
  PetscCallA(VecDestroy(x, ierr))
  PetscCallA(VecDestroy(b, ierr))
  PetscCallA(MatDestroy(A, ierr))
  PetscCallA(PetscFinalize(ierr))
end program solve
