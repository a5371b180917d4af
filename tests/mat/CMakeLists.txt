add_executable(test-mat main.c pairs.c probes.c edits.c problem.c multiply.c changes.c options.c convert.c assembly.c
                        products.c factors.c residency.c solvers.c report.c numbers.c model.c soak.c
                        lent.c visible.c unsorted.c retyping.c exact_names.c flags.c kept.c)
# The tests copy to and from the device themselves, and the library does not export the emulator's runtime.
target_link_libraries(test-mat PRIVATE $<IF:$<STREQUAL:${HIPMAT_BACKEND},emu>,hipmat_objects,hipmat> hipmat_petsc
                                       hipmat_backend)
set_target_properties(test-mat PROPERTIES LINKER_LANGUAGE CXX ENABLE_EXPORTS ON)

set(rank_counts 1 3)
set(repeats "")
if(NOT HIPMAT_BACKEND STREQUAL emu)
  list(APPEND rank_counts 4)
  set(repeats -runs 100 -runs_grid 48 -full_size 600)
endif()

foreach(ranks IN LISTS rank_counts)
  foreach(suites multiply,changes options,convert,assembly products,factors residency solvers report,numbers model)
    string(REPLACE "," "-" name ${suites})
    hipmat_add_test(NAME mat.${name}.${ranks} RANKS ${ranks} COMMAND test-mat -suites ${suites} ${repeats})
  endforeach()

  # These depend on how each version of PETSc does things.
  foreach(suites visible,unsorted retyping names,flags)
    string(REPLACE "," "-" name ${suites})
    hipmat_add_test(NAME mat.${name}.${ranks} RANKS ${ranks} LABELS hooks COMMAND test-mat -suites ${suites})
  endforeach()
  hipmat_add_test(NAME mat.hooks.${ranks} RANKS ${ranks} LABELS hooks COMMAND test-mat -variant sellhip -sequences 40
                  -case OrderingThenPermute,PointBlockJacobi,BlockJacobi,GalerkinMultigrid,RandomSequences)
  hipmat_add_test(NAME mat.check.${ranks} RANKS ${ranks} LABELS hooks COMMAND test-mat -hipmat_check -variant sellhip,csr
                  -sequences 30 -case CheckFindsUnseenWrites,RandomSequences)
endforeach()
foreach(ranks 1 2)
  hipmat_add_test(NAME mat.kept.${ranks} RANKS ${ranks} LABELS hooks COMMAND test-mat -suites kept)
endforeach()
hipmat_add_test(NAME mat.names.2 RANKS 2 LABELS hooks COMMAND test-mat -variant sellhip -case Preconditioners)
hipmat_add_test(NAME mat.soak COMMAND test-mat -suites soak)
if(NOT HIPMAT_BACKEND STREQUAL emu)
  set_tests_properties(mat.soak PROPERTIES RUN_SERIAL TRUE) # it reads the free memory of the whole device
endif()

hipmat_add_test(NAME mat.quick.1 LABELS quick COMMAND test-mat -variant sellhip,csr -sequences 12
                -case NoChangeIsMissed,ProductsFollowNewValues,EveryFactorAndOrdering,GalerkinMultigrid,RandomSequences)
hipmat_add_test(NAME mat.quick.2 RANKS 2 LABELS quick COMMAND test-mat -variant sellhip -sequences 12
                -case CooAsTheFirstOperation,OnlyTheHaloCrosses,SymbolicThenNumeric,RandomSequences)

hipmat_add_test(NAME mat.full-square LABELS long TIMEOUT 1200
                COMMAND test-mat -case SquareOfAFullMatrix -full_size 600)
hipmat_add_test(NAME mat.same-bits LABELS long COMMAND test-mat -case SameBitsOnEveryRun -runs 100)
foreach(ranks 1 2 3 4)
  hipmat_add_test(NAME mat.model-long.${ranks} RANKS ${ranks} LABELS long TIMEOUT 3600
                  COMMAND test-mat -suites model -sequences 2500 -seed ${ranks}0000)
endforeach()
hipmat_add_test(NAME mat.soak-long LABELS long TIMEOUT 7200 COMMAND test-mat -suites soak -cycles 100000)
