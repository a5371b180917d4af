if(NOT HIPMAT_BACKEND STREQUAL "emu")
  return()
endif()

# The library does not export the emulator's fault hooks, so this links its objects.
add_executable(test-faults faults.c scenarios.c multigrid.c)
target_include_directories(test-faults PRIVATE ../support)
target_link_libraries(test-faults PRIVATE hipmat_objects hipmat_backend m)

hipmat_add_test(NAME faults-1 LABELS quick COMMAND test-faults -malloc_debug -malloc_dump)
hipmat_add_test(NAME faults-3 RANKS 3 COMMAND test-faults -malloc_dump)
hipmat_add_test(NAME faults-every-3 RANKS 3 LABELS long TIMEOUT 1800 COMMAND test-faults -every_fault -malloc_dump)
set_tests_properties(faults-1 faults-3 faults-every-3 PROPERTIES FAIL_REGULAR_EXPRESSION "[0-9]+ bytes")

# PETSc loses what it had allocated when an error passes through GAMG, so this one does not look for leaks.
foreach(ranks 1 3)
  hipmat_add_test(NAME faults-gamg-${ranks} RANKS ${ranks} LABELS hooks ENVIRONMENT ASAN_OPTIONS=detect_leaks=0
                  COMMAND test-faults -only gamg)
endforeach()
