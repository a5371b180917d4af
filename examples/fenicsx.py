"""Solves Poisson's equation with DOLFINx, 0.5 or later. The options alone put the solve on the GPU:

PETSC_OPTIONS="-dll_append libhipmat.so -mat_type sellhip -hipmat_view" python3 fenicsx.py
"""

import sys
from typing import Any

import numpy as np
import ufl
from dolfinx import fem, mesh
from dolfinx.fem import petsc
from mpi4py import MPI
from petsc4py import PETSc


def exact(x: Any) -> Any:
    return 1 + x[0] ** 2 + 2 * x[1] ** 2


def main() -> None:
    domain = mesh.create_rectangle(MPI.COMM_WORLD, [np.array([0, 0]), np.array([16, 0.25])], [1024, 16])
    make_space = getattr(fem, "functionspace", fem.FunctionSpace)  # the first is the newer name
    space = make_space(domain, ("Lagrange", 1))
    expected = fem.Function(space)
    expected.interpolate(exact)
    edges = mesh.locate_entities_boundary(domain, 1, lambda x: np.full(x.shape[1], True))
    conditions = [fem.dirichletbc(expected, fem.locate_dofs_topological(space, 1, edges))]

    u, v = ufl.TrialFunction(space), ufl.TestFunction(space)
    stiffness = fem.form(ufl.inner(ufl.grad(u), ufl.grad(v)) * ufl.dx)
    load = fem.form(ufl.inner(fem.Constant(domain, PETSc.ScalarType(-6)), v) * ufl.dx)
    matrix = petsc.assemble_matrix(stiffness, bcs=conditions)
    matrix.assemble()
    b = petsc.assemble_vector(load)
    petsc.apply_lifting(b, [stiffness], [conditions])
    b.ghostUpdate(addv=PETSc.InsertMode.ADD, mode=PETSc.ScatterMode.REVERSE)
    petsc.set_bc(b, conditions)

    ksp = PETSc.KSP().create(domain.comm)
    ksp.setOperators(matrix)
    ksp.setType("cg")
    ksp.getPC().setType("gamg")
    ksp.setTolerances(rtol=1e-10)
    ksp.setFromOptions()
    solution = fem.Function(space)
    ksp.solve(b, solution.x.petsc_vec if hasattr(solution.x, "petsc_vec") else solution.vector)
    solution.x.scatter_forward()

    error = domain.comm.allreduce(np.abs(solution.x.array - expected.x.array).max(), op=MPI.MAX)
    PETSc.Sys.Print(f"iterations: {ksp.getIterationNumber()}\nerror: {error:.2e}")
    if not error < 1e-5:
        sys.exit("The error is too large")


if __name__ == "__main__":
    main()
