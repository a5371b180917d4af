/* Assembles a finite-element stiffness matrix in a HIP kernel, and checks it against assembly on the host.

     assemble -n 32 -mat_type sellhip

   The pattern is given once, as COO indices. After that each assembly is one kernel, which writes every element's
   matrix to device memory, and one MatSetValuesCOO(), which sums them there. */
#include <petscconf.h>
#ifndef PETSC_USE_COMPLEX
#define PETSC_SKIP_COMPLEX /* or PETSc's headers would need Thrust */
#endif
#include <hipmat.h>

#include "intrinsics.hpp" /* <hip/hip_runtime.h>, or the same names on the other back ends */

#include <vector>

#define CallHIP(call)                                                                                                  \
  do {                                                                                                                 \
    const hipError_t status = (call);                                                                                  \
    PetscCheck(status == hipSuccess, PETSC_COMM_SELF, PETSC_ERR_GPU, "%s: %s", #call, hipGetErrorString(status));      \
  } while (0)

constexpr int corners = 3, entries = corners * corners;
constexpr int reals_per_scalar = PetscDefined(USE_COMPLEX) ? 2 : 1;

/* The unit square, graded towards the origin, in n x n cells of two linear triangles. */
struct Mesh {
  PetscInt n;

  __host__ __device__ void corner(PetscInt element, int c, PetscInt *i, PetscInt *j) const
  {
    *i = element / 2 % n + (c == 1 || (c == 2 && element % 2 == 0));
    *j = element / 2 / n + (c == 1 || (c == 2 && element % 2 == 1));
  }

  /* Nodes on the left edge are fixed. They get a negative number, which assembly ignores. */
  PetscInt unknown(PetscInt element, int c) const
  {
    PetscInt i, j;
    corner(element, c, &i, &j);
    return i ? j * n + i - 1 : -1;
  }

  /* For -div(k grad u) with k = 1 + x. */
  __host__ __device__ void stiffness(PetscInt element, PetscReal matrix[entries]) const
  {
    PetscReal x[corners], y[corners], dx[corners], dy[corners];
    for (int c = 0; c < corners; c++) {
      PetscInt i, j;
      corner(element, c, &i, &j);
      x[c] = PetscReal(i) * PetscReal(i + n) / PetscReal(2 * n * n);
      y[c] = PetscReal(j) * PetscReal(j + n) / PetscReal(2 * n * n);
    }
    for (int c = 0; c < corners; c++) {
      dx[c] = x[(c + 2) % corners] - x[(c + 1) % corners];
      dy[c] = y[(c + 2) % corners] - y[(c + 1) % corners];
    }
    const PetscReal cross = dx[0] * dy[1] - dx[1] * dy[0], area = (cross < 0 ? -cross : cross) / 2;
    const PetscReal k = 1 + (x[0] + x[1] + x[2]) / corners;
    for (int e = 0; e < entries; e++)
      matrix[e] = k * (dx[e / corners] * dx[e % corners] + dy[e / corners] * dy[e % corners]) / (4 * area);
  }
};

__global__ void element_matrices(Mesh mesh, PetscInt first, PetscInt count, PetscReal *values)
{
  const size_t element = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (element >= size_t(count)) return;
  PetscReal matrix[entries];
  mesh.stiffness(first + PetscInt(element), matrix);
  for (int e = 0; e < entries; e++)
    for (int part = 0; part < reals_per_scalar; part++)
      values[(element * entries + e) * reals_per_scalar + part] = part ? 0 : matrix[e];
}

static PetscErrorCode AssembleOnDevice(Mesh mesh, PetscInt first, PetscInt count, Mat A)
{
  constexpr unsigned block = 256;
  std::vector<PetscInt> rows, columns;
  void *stream, *values;
  PetscFunctionBeginUser;
  for (PetscInt element = first; element < first + count; element++)
    for (int e = 0; e < entries; e++) {
      rows.push_back(mesh.unknown(element, e / corners));
      columns.push_back(mesh.unknown(element, e % corners));
    }
  PetscCall(MatSetPreallocationCOO(A, PetscCount(rows.size()), rows.data(), columns.data()));

  PetscCall(HipmatGetStream(&stream)); /* this also chooses the device, so it comes before hipMalloc() */
  CallHIP(hipMalloc(&values, (rows.size() + 1) * sizeof(PetscScalar)));
  hipLaunchKernelGGL(element_matrices, unsigned(count) / block + 1, block, 0, static_cast<hipStream_t>(stream), mesh,
                     first, count, static_cast<PetscReal *>(values));
  CallHIP(hipGetLastError());
  PetscCall(MatSetValuesCOO(A, static_cast<PetscScalar *>(values), INSERT_VALUES));
  CallHIP(hipFree(values));
  PetscFunctionReturn(PetscErrorCode(0));
}

static PetscErrorCode AssembleOnHost(Mesh mesh, PetscInt first, PetscInt count, Mat A)
{
  PetscFunctionBeginUser;
  for (PetscInt element = first; element < first + count; element++) {
    PetscReal matrix[entries];
    mesh.stiffness(element, matrix);
    for (int e = 0; e < entries; e++)
      PetscCall(MatSetValue(A, mesh.unknown(element, e / corners), mesh.unknown(element, e % corners), matrix[e],
                            ADD_VALUES));
  }
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PetscErrorCode(0));
}

int main(int argc, char **argv)
{
  Mesh mesh = {16};
  PetscInt count = PETSC_DECIDE, end;
  PetscReal norm, difference;
  Mat A, reference;

  PetscCall(PetscInitialize(&argc, &argv, nullptr, "Assembles a stiffness matrix on -n x -n cells in a kernel.\n"));
  PetscCall(HipmatInitializePackage());
  PetscCall(PetscOptionsGetInt(nullptr, nullptr, "-n", &mesh.n, nullptr));
  PetscCheck(mesh.n >= 1 && mesh.n <= 10000, PETSC_COMM_WORLD, PETSC_ERR_ARG_OUTOFRANGE, "-n must be from 1 to 10000");
  PetscInt elements = 2 * mesh.n * mesh.n;
  const PetscInt unknowns = mesh.n * (mesh.n + 1);
  PetscCall(PetscSplitOwnership(PETSC_COMM_WORLD, &count, &elements));
  PetscCallMPI(MPI_Scan(&count, &end, 1, MPIU_INT, MPI_SUM, PETSC_COMM_WORLD));

  PetscCall(MatCreate(PETSC_COMM_WORLD, &A));
  PetscCall(MatSetSizes(A, PETSC_DECIDE, PETSC_DECIDE, unknowns, unknowns));
  PetscCall(MatSetType(A, PetscDefined(HAVE_HIP) ? MATSELLHIP : "aijhipsparse"));
  PetscCall(MatSetFromOptions(A));
  PetscCall(AssembleOnDevice(mesh, end - count, count, A));

  PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, unknowns, unknowns, 7, nullptr, 6, nullptr,
                         &reference));
  PetscCall(AssembleOnHost(mesh, end - count, count, reference));
  PetscCall(MatNorm(reference, NORM_FROBENIUS, &norm));
  PetscCall(MatAXPY(reference, -1, A, DIFFERENT_NONZERO_PATTERN));
  PetscCall(MatNorm(reference, NORM_FROBENIUS, &difference));
  PetscCall(
      PetscPrintf(PETSC_COMM_WORLD, "elements: %" PetscInt_FMT "\nerror: %.2e\n", elements, double(difference / norm)));
  PetscCheck(difference < PETSC_SMALL * norm, PETSC_COMM_WORLD, PETSC_ERR_PLIB, "The two matrices differ");

  PetscCall(MatDestroy(&reference));
  PetscCall(MatDestroy(&A));
  PetscCall(PetscFinalize());
  return 0;
}
