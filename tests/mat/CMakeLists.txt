add_executable(test-mat main.c pairs.c probes.c edits.c problem.c multiply.c changes.c options.c convert.c assembly.c
                        products.c factors.c residency.c solvers.c report.c numbers.c model.c soak.c)
# The tests copy to and from the device themselves, and the library does not export the emulator's runtime.
target_link_libraries(test-mat PRIVATE $<IF:$<STREQUAL:${HIPMAT_BACKEND},emu>,hipmat_objects,hipmat> hipmat_petsc
                                       hipmat_backend)
set_target_properties(test-mat PROPERTIES LINKER_LANGUAGE CXX)

set(rank_counts 1 3)
set(repeats "")
if(NOT HIPMAT_BACKEND STREQUAL emu)
  list(APPEND rank_counts 4)
  set(repeats -runs 100 -runs_grid 200 -full_size 600)
endif()

foreach(ranks IN LISTS rank_counts)
  foreach(suites multiply,changes options,convert,assembly products,factors residency solvers report,numbers model)
    string(REPLACE "," "-" name ${suites})
    hipmat_add_test(NAME mat.${name}.${ranks} RANKS ${ranks} COMMAND test-mat -suites ${suites} ${repeats})
  endforeach()
endforeach()
hipmat_add_test(NAME mat.soak COMMAND test-mat -suites soak)
