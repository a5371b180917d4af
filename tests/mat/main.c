static const char help[] = "Compares hipmat's matrices with host aij.\n"
                           "  -suites a,b   the suites to run (all of them by default)\n"
                           "  -case NAME    only this case\n"
                           "  -variant V    only sellhip, csr, ell or hyb\n"
                           "  -sequences N  the model test's sequences, from -seed S on\n"
                           "  -cycles N     the soak's create, solve and destroy cycles\n";

#include "pairs.h"

#include <petsctime.h>

struct Setting setting;

static const Variant variants[] = {{"sellhip", MATSELLHIP, MAT_HIPSPARSE_CSR},
                                   {"csr", "aijhipsparse", MAT_HIPSPARSE_CSR},
                                   {"ell", "aijhipsparse", MAT_HIPSPARSE_ELL},
                                   {"hyb", "aijhipsparse", MAT_HIPSPARSE_HYB}};

static const struct {
  const char *name;
  const Case *cases;
} suites[] = {{"multiply", multiply_cases}, {"changes", change_cases},      {"options", option_cases},
              {"convert", convert_cases},   {"assembly", assembly_cases},   {"products", product_cases},
              {"factors", factor_cases},    {"residency", residency_cases}, {"solvers", solver_cases},
              {"report", report_cases},     {"numbers", number_cases},      {"model", model_cases},
              {"soak", soak_cases},         {"visible", visible_cases},     {"unsorted", unsorted_cases},
              {"retyping", retyping_cases}, {"names", exact_name_cases},    {"flags", flag_cases},
              {"kept", kept_cases}};

static PetscErrorCode Chosen(const char option[], const char *name, PetscBool *chosen)
{
  char list[256];
  PetscBool given;
  PetscCall(PetscOptionsGetString(NULL, NULL, option, list, sizeof list, &given));
  *chosen = (PetscBool)!given;
  for (const char *word = given ? strtok(list, ",") : NULL; word; word = strtok(NULL, ","))
    if (!strcmp(word, name)) *chosen = PETSC_TRUE;
  return PETSC_SUCCESS;
}

static PetscErrorCode RunOnce(const Case *test)
{
  PetscLogDouble start, end;
  PetscCall(PetscPrintf(WORLD, "%s, %s%s: ", test->name, setting.variant->name,
                        setting.idle_rank < 0 ? "" : ", one rank without rows"));
  PetscCall(PetscTime(&start));
  PetscCall(test->run());
  PetscCall(DestroyDecoration());
  PetscCall(UseOptions("%s", ""));
  PetscCall(PetscTime(&end));
  return PetscPrintf(WORLD, "ok (%.2f s)\n", end - start);
}

static PetscErrorCode RunCase(const Case *test, int *runs)
{
  const int end = test->flags & SELL_ONLY || PetscDefined(HAVE_HIP) ? 1
                  : test->flags & (TYPES_ONLY | CSR_ONLY)           ? 2
                                                                    : LENGTH(variants);
  PetscBool chosen;
  PetscCall(Chosen("-case", test->name, &chosen));
  if (!chosen || (test->flags & ONE_RANK && setting.ranks > 1)) return PETSC_SUCCESS;
  for (int v = test->flags & CSR_ONLY ? 1 : 0; v < end; v++) {
    PetscCall(Chosen("-variant", variants[v].name, &chosen));
    if (!chosen) continue;
    setting.variant = &variants[v];
    setting.sell = (PetscBool)(v == 0);
    setting.idle_rank = -1;
    PetscCall(RunOnce(test));
    ++*runs;
    if (setting.ranks == 1 || test->flags & NO_IDLE_RANK) continue;
    setting.idle_rank = v % setting.ranks;
    PetscCall(RunOnce(test));
  }
  return PETSC_SUCCESS;
}

int main(int argc, char **argv)
{
  int runs = 0;
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(HipmatInitializePackage());
  PetscCallMPI(MPI_Comm_rank(WORLD, &setting.rank));
  PetscCallMPI(MPI_Comm_size(WORLD, &setting.ranks));
  for (int s = 0; s < LENGTH(suites); s++) {
    PetscBool chosen;
    PetscCall(Chosen("-suites", suites[s].name, &chosen));
    for (const Case *test = suites[s].cases; chosen && test->name; test++) PetscCall(RunCase(test, &runs));
  }
  CHECK(runs, "no case matches -suites, -case and -variant");
  PetscCall(PetscFinalize());
  return 0;
}
