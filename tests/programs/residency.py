"""In PETSc's tutorials, an iteration of a solver that runs on the device moves no vector to or from the host.

Each case runs for two numbers of iterations, and the difference in bytes moved is what the later iterations cost. An
operation that fell back to the host would move at least one whole vector in each.
"""

import re
import sys
from collections import namedtuple

import launch

FEW, MANY = 2, 5
# Halos, dot products and a coarse solve together stay under this share of one vector, at these sizes.
MOST_VECTORS = 0.5
# With their unknowns. The grids are long in the direction that ranks divide, which keeps halos small.
TUTORIALS = {
    "ksp-ex2": ("ksp/ksp/tutorials/ex2", "-m 200 -n 5", 1000),
    "ksp-ex45": ("ksp/ksp/tutorials/ex45", "-da_grid_x 3 -da_grid_y 3 -da_grid_z 129", 1161),
    "snes-ex5": ("snes/tutorials/ex5", "-da_grid_x 5 -da_grid_y 257", 1285),
    "snes-ex19": ("snes/tutorials/ex19", "-da_grid_x 5 -da_grid_y 129", 2580),
    "ts-ex13": ("ts/tutorials/ex13", "-da_grid_x 5 -da_grid_y 257 -ts_max_steps 1", 1285),
}
JACOBI_SMOOTHER = "-mg_levels_pc_type jacobi"
HOST_DM = "-dm_vec_type standard"
SOLVERS = {
    "jacobi": "-pc_type jacobi",
    "ilu": "-pc_type bjacobi -sub_pc_type ilu",
    "icc": "-pc_type bjacobi -sub_pc_type icc",
    "gamg": f"-pc_type gamg {JACOBI_SMOOTHER}",
    "mg": f"-pc_type mg -pc_mg_levels 2 -pc_mg_galerkin {JACOBI_SMOOTHER} -mg_coarse_pc_type jacobi",
    "mg-host-dm": f"-pc_type mg -pc_mg_levels 2 -pc_mg_galerkin {JACOBI_SMOOTHER} -mg_coarse_pc_type jacobi {HOST_DM}",
    "control": "-pc_type kaczmarz",  # it works on the host, and must be seen to move vectors
}
# The first has no grid to coarsen. PETSc's own ICC never ends on the second's matrix, which is not symmetric.
IMPOSSIBLE = [("ksp-ex2", "mg"), ("ksp-ex2", "mg-host-dm"), ("ts-ex13", "icc")]
STRIDES = {"default": 3, "full": 1}

Case = namedtuple("Case", "name tutorial solver ranks mat_type")


def list_cases(part):
    choices = [
        (tutorial, solver, ranks)
        for tutorial in TUTORIALS
        for solver in SOLVERS
        for ranks in (1, 2)
        if (tutorial, solver) not in IMPOSSIBLE and solver != "control"
    ]
    choices = [*choices[:: STRIDES[part]], ("ksp-ex45", "control", 1)]
    if launch.PETSC_VECTORS:  # a solve then works on the vectors that it is given
        choices = [choice for choice in choices if choice[1] != "mg-host-dm"]
    return [Case(" ".join(map(str, c)), *c, launch.TYPES[i // 2 % 2]) for i, c in enumerate(choices)]


def bytes_moved(run, ranks):
    """PETSc logs the copies of its own vectors: a count and a rank's megabytes for each direction, then a share."""
    ours = int(run.report["bytes to host"]) + int(run.report["bytes to device"])
    if not launch.PETSC_VECTORS:
        return ours
    *_, up, _, down, _ = re.search(r"^KSPSolve .*", run.errors, re.MULTILINE)[0].split()
    return ours + 1e6 * ranks * (float(up) + float(down))


def judge(settings, case):
    source, size, unknowns = TUTORIALS[case.tutorial]
    moved = []
    for iterations in (FEW, MANY):
        fixed_work = f"-snes_type ksponly -ksp_type gmres -ksp_convergence_test skip -ksp_max_it {iterations}"
        words = [*launch.type_options(case.mat_type, "hip"), *f"{size} {fixed_work} {SOLVERS[case.solver]}".split()]
        words += ["-log_view", "ascii:stderr"] if launch.PETSC_VECTORS else []
        run = launch.run(settings, source, case.ranks, [*words, "-ksp_converged_reason"], True)
        if run.status:
            return run.failure(run.cause())
        if run.iterations() != [("converged", str(iterations))]:
            return run.failure(f"took {run.iterations()}, not one solve of {iterations} iterations")
        moved.append(bytes_moved(run, case.ranks))

    vectors = (moved[1] - moved[0]) / (MANY - FEW) / (unknowns * settings.scalar_bytes)
    finding = f"{case.mat_type} moves {vectors:.2f} vectors in an iteration"
    as_expected = vectors >= 1 if case.solver == "control" else vectors < MOST_VECTORS
    return ("pass", finding) if as_expected else run.failure(finding)


if __name__ == "__main__":
    parser = launch.parser(__doc__, STRIDES)
    parser.add_argument("--scalar-bytes", type=int, required=True)
    chosen = parser.parse_args()
    sys.exit(launch.judge_all(chosen, list_cases(chosen.part), judge))
