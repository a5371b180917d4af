#include "petsc/ksp/settings.h"

#include "host/workers.h"
#include "petsc/ksp/splits.h"

#include <petsc/private/pcgamgimpl.h>

#define PROGRAM_LAYOUT "it calls the program, which expects its own division of the rows"
#define DM_PARTS "it is built from a DM or from matrices of the program's, which stay on all ranks"

static const struct {
  const char *type, *reason;
} immovable[] = {
    {PCSHELL, PROGRAM_LAYOUT},
    {"python", PROGRAM_LAYOUT},
    {PCMG, "its levels come from a DM or from the program, and stay on all ranks. Use -pc_type gamg, which builds them "
           "from the matrix"},
    {PCEXOTIC, DM_PARTS},
    {PCGALERKIN, DM_PARTS},
    {PCPATCH, DM_PARTS},
    {PCVPBJACOBI, "its block sizes describe the program's own division of the rows"},
};

/* Until these are set up, their private data holds settings only: no communicator, and no object on one. */
static const char *const plain_data[] = {PCJACOBI, PCPBJACOBI, PCSOR, PCEISENSTAT, PCILU,
                                         PCICC,    PCBJACOBI,  PCASM, PCGAMG};

static PetscBool IsType(PC pc, PCType type)
{
  return strcmp(((PetscObject)pc)->type_name, type) ? PETSC_FALSE : PETSC_TRUE;
}

static PC_GAMG *GamgOf(PC pc) { return ((PC_MG *)pc->data)->innerctx; }

static PetscErrorCode SetDefaultType(PC pc)
{
  PetscBool known = PETSC_FALSE, symmetric = PETSC_FALSE;
  PetscMPIInt size;
  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_size(PetscObjectComm((PetscObject)pc), &size));
  if (size > 1) PetscFunctionReturn(PCSetType(pc, PCBJACOBI));
  if (pc->pmat) PetscCall(MatIsSymmetricKnown(pc->pmat, &known, &symmetric));
  PetscCall(PCSetType(pc, known && symmetric ? PCICC : PCILU));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Leaves `reason` alone if there is none. */
static PetscErrorCode FindObstacle(PC pc, const char **reason)
{
  PetscFunctionBegin;
  for (size_t i = 0; i < sizeof immovable / sizeof *immovable; i++)
    if (IsType(pc, immovable[i].type)) *reason = immovable[i].reason;
  if (pc->modifysubmatrices) *reason = PROGRAM_LAYOUT;

  if (IsType(pc, PCASM) && !pc->setupcalled) {
    PetscBool from_dm;
    IS *subdomains;
    int given;
    PetscCall(PCASMGetLocalSubdomains(pc, NULL, &subdomains, NULL));
    PetscCall(PCASMGetDMSubdomains(pc, &from_dm));
    given = subdomains || (from_dm && pc->dm);
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &given, 1, MPI_INT, MPI_MAX, PetscObjectComm((PetscObject)pc)));
    if (given) *reason = "its subdomains come from the program or a DM. Choose their number with -pc_asm_blocks";
  }
  if (IsType(pc, PCCOMPOSITE)) {
    PetscBool listed;
    PetscCall(PetscOptionsHasName(((PetscObject)pc)->options, ((PetscObject)pc)->prefix, "-pc_composite_pcs", &listed));
    if (!listed) *reason = "its parts were added by the program, on all ranks. List them in -pc_composite_pcs";
  }
  if (IsType(pc, PCFIELDSPLIT)) PetscCall(HmSplitsFindObstacle(pc, reason));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmPCCheckMovable(PC pc)
{
  const char *reason = NULL;
  PetscFunctionBegin;
  if (!((PetscObject)pc)->type_name) PetscCall(SetDefaultType(pc));
  PetscCall(FindObstacle(pc, &reason));
  PetscCheck(!reason, PetscObjectComm((PetscObject)pc), PETSC_ERR_SUP,
             "hipgather cannot move the preconditioner of type %s: %s", ((PetscObject)pc)->type_name, reason);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The private data of a direct solver holds an ordering that was chosen for the parallel matrix. */
static PetscErrorCode CopyDirectSolver(PC pc, PC inner)
{
  MatFactorShiftType shift;
  MatSolverType package;
  PetscReal amount, pivot;
  PetscFunctionBegin;
  PetscCall(PCFactorGetShiftType(pc, &shift));
  PetscCall(PCFactorGetShiftAmount(pc, &amount));
  PetscCall(PCFactorGetZeroPivot(pc, &pivot));
  PetscCall(PCFactorGetMatSolverType(pc, &package));

  PetscCall(PCFactorSetShiftType(inner, shift));
  PetscCall(PCFactorSetShiftAmount(inner, amount));
  PetscCall(PCFactorSetZeroPivot(inner, pivot));
  if (package) PetscCall(PCFactorSetMatSolverType(inner, package));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A PC that has once been set up, under another Krylov method, keeps objects on all ranks. */
static PetscBool CanShare(PC pc, PC inner)
{
  PetscBool plain = PETSC_FALSE;
  for (size_t i = 0; i < sizeof plain_data / sizeof *plain_data; i++)
    if (IsType(pc, plain_data[i])) plain = PETSC_TRUE;
  if (pc->setupcalled || memcmp(pc->ops, inner->ops, sizeof pc->ops) != 0) return PETSC_FALSE;
  return IsType(pc, PCGAMG) && ((PC_MG *)pc->data)->levels ? PETSC_FALSE : plain;
}

/* ASM has divided its number of blocks among all ranks. */
static PetscErrorCode Share(PC pc, PC inner, void **spare)
{
  PetscBool given = PETSC_FALSE;
  PetscInt blocks;
  PetscFunctionBegin;
  *spare = inner->data;
  inner->data = pc->data;
  if (IsType(pc, PCASM) && pc->setfromoptionscalled)
    PetscCall(
        PetscOptionsGetInt(((PetscObject)pc)->options, ((PetscObject)pc)->prefix, "-pc_asm_blocks", &blocks, &given));
  if (given) PetscCall(PCASMSetTotalSubdomains(inner, blocks, NULL, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmPCReadOwnOptions(PC pc)
{
  PetscFunctionBegin;
  PetscObjectOptionsBegin((PetscObject)pc);
  PetscTryTypeMethod(pc, setfromoptions, PetscOptionsObject);
  PetscOptionsEnd();
  pc->setfromoptionscalled++;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Whether the program made any such call cannot be seen. */
static PetscErrorCode WarnOfLostSettings(PC pc)
{
  static bool warned;
  const bool has_none = IsType(pc, PCNONE) || IsType(pc, PCFIELDSPLIT); /* splits.c carries the second's over */
  if (warned || has_none) return PETSC_SUCCESS;

  warned = true;
  return PetscFPrintf(PETSC_COMM_SELF, PETSC_STDERR,
                      "hipmat: hipgather gives the preconditioner %s its options, but no setting that the program made "
                      "by a call\n",
                      ((PetscObject)pc)->type_name);
}

PetscErrorCode HmPCCreateLike(PC pc, MPI_Comm comm, PC *inner, void **spare)
{
  PetscObject model = (PetscObject)pc;
  const PetscBool direct = IsType(pc, PCLU) || IsType(pc, PCCHOLESKY) ? PETSC_TRUE : PETSC_FALSE;
  PetscFunctionBegin;
  /* Reading its options may have made a factor for the program's matrix. */
  if (direct || IsType(pc, PCILU) || IsType(pc, PCICC)) PetscTryTypeMethod(pc, reset);

  PetscCall(PCCreate(comm, inner));
  PetscCall(PetscObjectSetOptions((PetscObject)*inner, model->options));
  PetscCall(PetscObjectIncrementTabLevel((PetscObject)*inner, model, 0));
  PetscCall(PCSetOptionsPrefix(*inner, model->prefix));
  PetscCall(PCSetType(*inner, model->type_name));
  if (direct) PetscCall(CopyDirectSolver(pc, *inner));

  if (pc->setfromoptionscalled) PetscCall(HmPCReadOwnOptions(*inner));
  if (CanShare(pc, *inner)) PetscFunctionReturn(Share(pc, *inner, spare));

  if (!direct && !PetscGlobalRank) PetscCall(WarnOfLostSettings(pc));
  if (pc->setupcalled) PetscTryTypeMethod(pc, reset);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PCSetCoordinates() leaves a column for each rigid mode, with an entry for each row. */
static PetscErrorCode GatherCoordinates(PC_GAMG *gamg, HmRows *rows, PC_GAMG *inner)
{
  const PetscInt n = rows->layout->n, modes = gamg->data_cell_cols;
  PetscReal *table = NULL;
  int fits = gamg->data && gamg->data_sz == n * modes;
  PetscFunctionBegin;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &fits, 1, MPI_INT, MPI_MIN, rows->team->all));
  if (!fits) PetscFunctionReturn(PETSC_SUCCESS);

  if (rows->team->solves) PetscCall(PetscMalloc1((size_t)rows->count * (size_t)modes + 1, &table));
  for (PetscInt m = 0; m < modes; m++) {
    const void *all;
    PetscCall(HmRowsGather(rows, gamg->data + (size_t)m * (size_t)n, sizeof *table, &all));
    if (table) hm_host_copy(table + (size_t)m * (size_t)rows->count, all, (size_t)rows->count * sizeof *table);
  }

  PetscCall(PetscFree(gamg->data));
  PetscCall(PetscFree(inner->data));
  gamg->data_sz = 0;
  inner->data = table;
  inner->data_sz = table ? rows->count * modes : 0;
  inner->data_cell_rows = gamg->data_cell_rows;
  inner->data_cell_cols = modes;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmPCGatherRowData(PC pc, HmRows *rows, PC inner)
{
  PetscFunctionBegin;
  if (IsType(pc, PCFIELDSPLIT)) PetscCall(HmSplitsGather(pc, rows, inner));
  if (!IsType(pc, PCGAMG)) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCheck(strcmp(GamgOf(pc)->gamg_type_name, PCGAMGGEO) != 0, rows->team->all, PETSC_ERR_SUP,
             "hipgather cannot move -pc_gamg_type geo, which meshes the program's own coordinates. Use agg");
  PetscCall(GatherCoordinates(GamgOf(pc), rows, GamgOf(inner)));
  PetscFunctionReturn(PETSC_SUCCESS);
}
