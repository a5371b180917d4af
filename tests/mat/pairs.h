/* Every test does the same to a host aij matrix and to one of ours, and compares them. */
#pragma once

#include <hipmat.h>
#include <petscksp.h>

#if PETSC_VERSION_LT(3, 19, 0)
#define PETSC_SUCCESS 0
#endif

/* A PETSc with HIP keeps aijhipsparse for itself, and sellhip is then our only type. */
#define OUR_AIJ (PetscDefined(HAVE_HIP) ? MATSELLHIP : "aijhipsparse")

/* In a PETSc with a GPU, the device vectors, dense matrices and PetscSF are its own. */
#define PETSC_VECTORS (getenv("HIPMAT_TEST_PETSC_VECTORS") != NULL)
#define WORLD PETSC_COMM_WORLD
#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))
#define CHECK(condition, ...) PetscCheck(condition, PETSC_COMM_SELF, PETSC_ERR_USER, __VA_ARGS__)
#define EXPECT(condition) CHECK(condition, "expected %s", #condition)
/* PetscCall(), but a failure also says which round of a loop it was. */
#define CALL_AND_SAY(call, format, ...)                                                                                \
  do {                                                                                                                 \
    const PetscErrorCode failure = (call);                                                                             \
    if (failure) (void)PetscErrorPrintf(format "\n", __VA_ARGS__);                                                     \
    PetscCall(failure);                                                                                                \
  } while (0)
#define TOLERANCE (1000 * PETSC_MACHINE_EPSILON)

enum { HOST, DEVICE };
typedef Mat Pair[2];
#define BOTH(side) for (int side = HOST; side <= DEVICE; side++)

typedef struct {
  const char *name;
  MatType type;
  MatHIPSPARSEStorageFormat format; /* of aijhipsparse */
} Variant;

/* What the driver is running now. */
extern struct Setting {
  const Variant *variant;
  PetscBool sell;
  PetscMPIInt rank, ranks;
  PetscMPIInt idle_rank; /* owns no rows; or -1 */
  PetscBool visible;     /* a matrix has lent or held arrays, which the report counts among the fallbacks */
} setting;

/* A case runs once for each variant and each distribution of rows, unless its flags say less. */
enum { TYPES_ONLY = 1, SELL_ONLY = 2, CSR_ONLY = 4, NO_IDLE_RANK = 8, ONE_RANK = 16 };
typedef struct {
  const char *name;
  PetscErrorCode (*run)(void);
  int flags;
} Case;
#define CASE(function, flags)                                                                                          \
  {                                                                                                                    \
#function, function, flags                                                                                         \
  }

/* Each ends with an empty case. */
extern const Case multiply_cases[], change_cases[], option_cases[], convert_cases[], assembly_cases[], product_cases[],
    factor_cases[], residency_cases[], solver_cases[], report_cases[], number_cases[], model_cases[], soak_cases[],
    visible_cases[], unsorted_cases[], retyping_cases[], exact_name_cases[], flag_cases[], kept_cases[];

uint64_t Hash(uint64_t a, uint64_t b, uint64_t c);
/* Of modulus below 1.5, and complex where scalars are. */
PetscScalar Value(uint64_t seed, PetscInt i, PetscInt j);
PetscInt LocalSize(PetscInt global);
MatType TypeOf(int side);

/* Sized and typed, and free to grow. */
PetscErrorCode CreateEmpty(PetscInt M, PetscInt N, Pair A);
/* About `per_row` scattered entries in a row. A square matrix gets a dominant diagonal. */
PetscErrorCode CreateRandom(PetscInt M, PetscInt N, PetscInt per_row, uint64_t seed, Pair A);
/* Five points on an n x n grid. It is symmetric positive definite if `drift` is zero. */
PetscErrorCode CreateGrid(PetscInt n, PetscScalar drift, Pair A);
PetscErrorCode Assemble(Mat A);
PetscErrorCode InsertEntries(Mat from, Mat to);
/* Rescales each entry through MatSetValues(). Symmetry and dominance stay. */
PetscErrorCode Revalue(Pair A, uint64_t seed);
PetscErrorCode DestroyPair(Pair A);

PetscErrorCode FillVec(Vec v, uint64_t seed);
/* Makes the device's copy the only current one. */
PetscErrorCode MoveToDevice(Vec v);
/* Reads the vector on the host, which must cost all of its bytes. */
PetscErrorCode ExpectOnDeviceAlone(Vec v);
PetscErrorCode SameVec(Vec expected, Vec actual, PetscReal tolerance);
PetscErrorCode ExpectOurType(Mat A);
PetscErrorCode SameEntries(Pair A);
/* What is known of the symmetry and definiteness, the block sizes, the null spaces and the object "attached". */
PetscErrorCode SameFlags(Pair A);
/* Declares each of those properties true or false. */
PetscErrorCode DeclareProperties(Mat A, PetscBool truth);
/* Also attaches the null spaces and the object, which the driver destroys after each case. */
PetscErrorCode Decorate(Mat A, PetscBool truth);
PetscErrorCode DestroyDecoration(void);
PetscErrorCode GetBlocks(Mat A, Mat block[2], const PetscInt **ghost_columns);
/* Applies the preconditioner of the current options on both sides. */
PetscErrorCode SamePreconditioner(Pair A, PetscBool transposed);

typedef enum { MULT, MULT_TRANSPOSE, MULT_HERMITIAN } Form;
typedef enum { NO_ADDEND, ADD_OTHER, ADD_IN_PLACE } Addend;
/* Also asserts that it ran on the device, by the bytes that its vectors need to reach the host. It calls Mark(), so
 * afterwards Since() tells what the multiply cost. */
PetscErrorCode SameMultiply(Pair A, Form form, Addend addend);
/* The host's entries, the multiply and the transposed multiply. */
PetscErrorCode SameMatrix(Pair A);

PetscErrorCode Mark(void);
/* Since() leaves out what happens from here to the next Mark(). */
PetscErrorCode Freeze(void);
/* Collective: the growth of a counter since Mark(), summed over the ranks. */
PetscInt64 Since(const char counter[]);
PetscInt64 BytesMoved(void);
/* Inside a PETSc that has a GPU, vectors and halos are PETSc's own, and pass hipmat's counters by. */
static inline int IsCounted(const char counter[])
{
  return !(PetscDefined(HAVE_CUDA) || PetscDefined(HAVE_HIP)) ||
         !(strstr(counter, "bytes") || strstr(counter, "Vec") || strstr(counter, "scatters"));
}
#define EXPECT_COUNT(counter, relation, bound)                                                                         \
  do {                                                                                                                 \
    const long long counted = Since(counter), limit = (long long)(bound);                                              \
    CHECK(!IsCounted(counter) || counted relation limit, "%s: %lld, expected %s %lld", counter, counted, #relation,    \
          limit);                                                                                                      \
  } while (0)
/* Collective: the stored entries, and the entries of x that a multiply needs from other ranks. */
PetscErrorCode CountEntries(Mat A, PetscInt64 *entries, PetscInt64 *halo);

/* The call must fail, with both texts in its message. */
#define EXPECT_ERROR(call, first, second)                                                                              \
  do {                                                                                                                 \
    PetscCall(CatchErrors());                                                                                          \
    const PetscErrorCode caught = (call);                                                                              \
    PetscCall(ExpectCaught(caught, first, second));                                                                    \
  } while (0)
PetscErrorCode CatchErrors(void);
PetscErrorCode ExpectCaught(PetscErrorCode error, const char first[], const char second[]);

/* Replaces the options of the last call with these. The driver removes them after each case. */
PetscErrorCode UseOptions(const char format[], ...) __attribute__((format(printf, 1, 2)));

/* What is written to the viewer between these two calls is returned on every rank, until the next capture. */
PetscErrorCode BeginCapture(PetscViewer *viewer);
PetscErrorCode EndCapture(PetscViewer *viewer, const char **text);
#define EXPECT_TEXT(text, part) CHECK(strstr(text, part), "\"%s\" is missing from:\n%.1500s", part, text)
