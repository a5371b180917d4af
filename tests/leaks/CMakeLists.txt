if(NOT HIPMAT_SANITIZE)
  return()
endif()

set(is_program $<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>)
target_sources(hipmat_petsc INTERFACE $<BUILD_INTERFACE:$<${is_program}:${CMAKE_CURRENT_SOURCE_DIR}/mpi_leaks.c>>)

add_executable(test-leak leak.c)
target_link_libraries(test-leak PRIVATE hipmat)
hipmat_add_test(NAME leaks.none RANKS 2 LABELS quick COMMAND test-leak)
foreach(kind block datatype)
  hipmat_add_test(NAME leaks.${kind} LABELS quick COMMAND test-leak -leak ${kind})
  set_tests_properties(leaks.${kind} PROPERTIES PASS_REGULAR_EXPRESSION "LeakSanitizer: detected memory leaks")
endforeach()
