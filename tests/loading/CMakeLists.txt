add_executable(test-lifecycle lifecycle.c)
target_link_libraries(test-lifecycle PRIVATE hipmat_petsc ${CMAKE_DL_LIBS})
hipmat_add_test(NAME loading.twice LABELS quick COMMAND test-lifecycle $<TARGET_FILE:hipmat>)

add_executable(test-exact-names exact_names.c)
target_include_directories(test-exact-names PRIVATE ../support)
target_link_libraries(test-exact-names PRIVATE hipmat_petsc hipmat_public_header)
foreach(ranks 1 3)
  hipmat_add_test(NAME loading.exact_names.${ranks} RANKS ${ranks} LABELS hooks
                  COMMAND test-exact-names -dll_append $<TARGET_FILE:hipmat>)
endforeach()

if(NOT HIPMAT_SANITIZE)
  hipmat_add_test(NAME loading.twice_preloaded LABELS quick ENVIRONMENT LD_PRELOAD=$<TARGET_FILE:hipmat>
                  COMMAND test-lifecycle $<TARGET_FILE:hipmat>)
  set(libpetsc ${HIPMAT_PETSC_LIBRARIES})
  list(FILTER libpetsc INCLUDE REGEX "/libpetsc[^/]*$")
  hipmat_add_test(NAME loading.exact_names.symbolic LABELS hooks
                  COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/symbolic.py ${libpetsc} ${HIPMAT_MPIEXEC} -n 2
                          -- $<TARGET_FILE:test-exact-names> -dll_append $<TARGET_FILE:hipmat>)
  hipmat_add_test(NAME loading.wrong_petsc COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/wrong_petsc.py
                  $<TARGET_FILE:hipmat> ${HIPMAT_PETSC_PREFIX} ${PROJECT_SOURCE_DIR}/examples/poisson.c)
endif()

# A PETSc with a GPU of its own gives its own error first.
if(NOT HIPMAT_BACKEND STREQUAL emu AND NOT HIPMAT_PETSC_HAS_CUDA AND NOT HIPMAT_PETSC_HAS_HIP)
  hipmat_add_test(NAME loading.no_gpu ENVIRONMENT CUDA_VISIBLE_DEVICES=-1 HIP_VISIBLE_DEVICES=-1
                  COMMAND poisson -dll_append $<TARGET_FILE:hipmat> -mat_type sellhip -vec_type hip)
  set_tests_properties(loading.no_gpu PROPERTIES PASS_REGULAR_EXPRESSION "PETSC ERROR: hipmat: No GPU found"
                       FAIL_REGULAR_EXPRESSION "iterations:")
endif()

# The sanitizers distort times, and a PETSc with HIP has the type by which the program knows that hipmat is loaded.
if(NOT HIPMAT_SANITIZE AND NOT HIPMAT_PETSC_HAS_HIP)
  add_executable(test-bystander bystander.c)
  target_link_libraries(test-bystander PRIVATE hipmat_petsc)
  add_executable(test-bystander-linked bystander.c)
  target_link_libraries(test-bystander-linked PRIVATE hipmat)
  set(driver python3 ${CMAKE_CURRENT_SOURCE_DIR}/bystander.py)
  hipmat_add_test(NAME loading.bystander LABELS hooks COMMAND ${driver} alone $<TARGET_FILE:test-bystander>
                  $<TARGET_FILE:test-bystander-linked> $<TARGET_FILE:hipmat>)
  hipmat_add_test(NAME loading.some_ranks COMMAND ${driver} some_ranks $<TARGET_FILE:test-bystander>
                  $<TARGET_FILE:test-bystander-linked> $<TARGET_FILE:hipmat> ${HIPMAT_MPIEXEC})
endif()
