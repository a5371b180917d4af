if(NOT TARGET hipmat_slepc_library OR NOT TARGET test-dense-model)
  hipmat_skip_test(slepc "this PETSc has no SLEPc")
  return()
endif()

add_executable(test-slepc-basis basis.c)
target_include_directories(test-slepc-basis PRIVATE ../support ../dense)
target_link_libraries(test-slepc-basis PRIVATE hipmat hipmat_slepc_library m)
hipmat_add_test(NAME slepc-basis-1 LABELS quick hooks slepc COMMAND test-slepc-basis -sequences 16)
hipmat_add_test(NAME slepc-basis-3 RANKS 3 LABELS hooks slepc
                COMMAND test-slepc-basis -first_sequence 16 -sequences 10 -hipmat_emu_wavefront 32 -hipmat_check)
hipmat_add_test(NAME slepc-basis-long RANKS 2 LABELS long TIMEOUT 3000 COMMAND test-slepc-basis -sequences 500)

# The example checks its eigenvalues. With options alone, under a tenth of a vector may cross the bus for each multiply.
function(slepc_example name ranks converged)
  hipmat_add_test(NAME slepc-example-${name} RANKS ${ranks} LABELS hooks slepc
                  COMMAND eigenvalues -dll_append $<TARGET_FILE:hipmat> -mat_type sellhip -vec_type hip ${ARGN})
  set_tests_properties(slepc-example-${name} PROPERTIES FAIL_REGULAR_EXPRESSION "PETSC ERROR;Sanitizer"
                       PASS_REGULAR_EXPRESSION "\n${converged} converged.*for each multiply: 0[.]0")
endfunction()
if(NOT HIPMAT_SANITIZE) # the sanitizer's runtime has to be the first library in the process
  slepc_example(krylov-schur 1 "1[0-9]" -n 28)
  slepc_example(converted 1 "1[0-9]" -n 28 -mat_type aij -hipmat_convert)
  slepc_example(svd 1 "1[0-9]" -n 24 -svd)
  slepc_example(svd-lanczos 1 "1[0-9]" -n 28 -svd -svd_type trlanczos -mat_type aijhipsparse)
  slepc_example(lobpcg 1 "[3-9]" -n 24 -eps_type lobpcg -eps_smallest_real -eps_nev 3 -eps_tol 1e-6)
  # The ghosts are a small part only of a larger grid, on which the emulator has no time to converge.
  slepc_example(krylov-schur-2 2 0 -n 90 -eps_max_it 2)
  slepc_example(svd-2 2 0 -n 90 -svd -svd_max_it 2)
  slepc_example(lobpcg-2 2 0 -n 90 -eps_type lobpcg -eps_smallest_real -eps_nev 3 -eps_max_it 2 -st_pc_type jacobi)
endif()
