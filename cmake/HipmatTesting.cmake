# Open MPI otherwise refuses root and more ranks than cores, and spends most of a short test probing for networks.
set(HIPMAT_TEST_ENVIRONMENT
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
    PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_hwloc_base_binding_policy=none
    OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_ess_singleton_isolated=1
    OMPI_MCA_btl_vader_single_copy_mechanism=none OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1)
# MPICH otherwise spins while it waits, which starves the other ranks when they outnumber the cores.
list(APPEND HIPMAT_TEST_ENVIRONMENT MPIR_CVAR_CH4_PROGRESS_THROTTLE=1
     MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT=20)

# A PETSc with a GPU aborts unless MPI is GPU-aware. Some tests set PETSC_OPTIONS, so this takes the other variable.
option(HIPMAT_TEST_GPU_AWARE_MPI "Let a PETSc with a GPU hand device buffers to MPI in the tests" OFF)
if((HIPMAT_PETSC_HAS_HIP OR HIPMAT_PETSC_HAS_CUDA) AND NOT HIPMAT_TEST_GPU_AWARE_MPI)
  list(APPEND HIPMAT_TEST_ENVIRONMENT "PETSC_OPTIONS_YAML=use_gpu_aware_mpi: 0")
endif()
if(HIPMAT_PETSC_HAS_HIP OR (HIPMAT_PETSC_HAS_CUDA AND HIPMAT_BACKEND STREQUAL nvidia))
  set(HIPMAT_TEST_PETSC_VECTORS ON) # in the place of hipmat's, whose counters they pass by
  list(APPEND HIPMAT_TEST_ENVIRONMENT HIPMAT_TEST_PETSC_VECTORS=1)
endif()
if(HIPMAT_PETSC_HAS_HIP) # which keeps aijhipsparse for itself
  list(APPEND HIPMAT_TEST_ENVIRONMENT HIPMAT_TEST_SECOND_TYPE=sellhip)
elseif(HIPMAT_TEST_PETSC_VECTORS) # where densehip means the host's type
  list(APPEND HIPMAT_TEST_ENVIRONMENT HIPMAT_TEST_DENSE_TYPE=densecuda)
endif()

# hipmat_add_test(NAME name [RANKS count] [LABELS ...] [TIMEOUT seconds] [ENVIRONMENT NAME=value...]
#                 COMMAND target-or-path arguments...)
# A test skips by printing "Skipped: why" last. The usual exit status 77 will not do, as it is also PETSC_ERR_PLIB.
# The label `long` keeps a test out of scripts/test; `quick` puts it in the cross-section; `hooks` has CI run it on
# every release of PETSc.
function(hipmat_add_test)
  cmake_parse_arguments(PARSE_ARGV 0 test "" "NAME;RANKS;TIMEOUT" "LABELS;ENVIRONMENT;COMMAND")
  list(POP_FRONT test_COMMAND program)
  if(TARGET ${program})
    set(program $<TARGET_FILE:${program}>)
  endif()
  if(test_RANKS GREATER 1)
    list(PREPEND program ${HIPMAT_MPIEXEC} -n ${test_RANKS})
  else()
    set(test_RANKS 1)
  endif()
  if(NOT test_TIMEOUT)
    set(test_TIMEOUT 300)
  endif()
  list(PREPEND test_ENVIRONMENT ${HIPMAT_TEST_ENVIRONMENT})
  add_test(NAME ${test_NAME} COMMAND ${program} ${test_COMMAND})
  set_tests_properties(${test_NAME} PROPERTIES PROCESSORS ${test_RANKS} TIMEOUT ${test_TIMEOUT}
                       SKIP_REGULAR_EXPRESSION "(^|\n)Skipped: [^\n]*\n$"
                       LABELS "${test_LABELS}" ENVIRONMENT "${test_ENVIRONMENT}")
endfunction()

# Stands in for tests that cannot be built here, so that their absence shows: hipmat_skip_test(name why [LABELS ...])
function(hipmat_skip_test name why)
  string(REPLACE ";" "," why "${why}")
  hipmat_add_test(NAME ${name} ${ARGN} COMMAND ${CMAKE_COMMAND} -E echo "Skipped: ${why}")
endfunction()
