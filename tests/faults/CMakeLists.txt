if(NOT HIPMAT_BACKEND STREQUAL "emu")
  return()
endif()

# The library does not export the emulator's fault hooks, so this links its objects.
add_executable(test-faults faults.c scenarios.c)
target_include_directories(test-faults PRIVATE ../support)
target_link_libraries(test-faults PRIVATE hipmat_objects hipmat_backend m)

hipmat_add_test(NAME faults-1 LABELS quick COMMAND test-faults -malloc_debug -malloc_dump)
hipmat_add_test(NAME faults-3 RANKS 3 COMMAND test-faults -malloc_dump)
set_tests_properties(faults-1 faults-3 PROPERTIES FAIL_REGULAR_EXPRESSION "[0-9]+ bytes")
