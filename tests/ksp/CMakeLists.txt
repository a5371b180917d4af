foreach(program gather preconditioners sor)
  add_executable(test-ksp-${program} ${program}.c systems.c)
  target_link_libraries(test-ksp-${program} PRIVATE hipmat)
endforeach()

# The emulator has one device, so several solving ranks are asked for. Cyclic groups renumber the rows, as ranks that
# were placed round-robin on several nodes do.
set(one -ksp_hipgather_solvers_per_node 1)
set(two -ksp_hipgather_solvers_per_node 2)
set(cyclic ${two} -ksp_hipgather_grouping cyclic)
hipmat_add_test(NAME ksp.gather.1 COMMAND test-ksp-gather)
hipmat_add_test(NAME ksp.gather.3 RANKS 3 COMMAND test-ksp-gather ${one})
hipmat_add_test(NAME ksp.gather.two-solvers RANKS 3 COMMAND test-ksp-gather ${two})
hipmat_add_test(NAME ksp.gather.round-robin RANKS 4 COMMAND test-ksp-gather ${cyclic})
hipmat_add_test(NAME ksp.gather.quick RANKS 3 LABELS quick hooks COMMAND test-ksp-gather ${cyclic} -quick)
hipmat_add_test(NAME ksp.preconditioners.2 RANKS 2 LABELS hooks COMMAND test-ksp-preconditioners)
hipmat_add_test(NAME ksp.preconditioners.round-robin RANKS 3 COMMAND test-ksp-preconditioners ${cyclic})

hipmat_add_test(NAME ksp.sor.1 LABELS hooks COMMAND test-ksp-sor)
hipmat_add_test(NAME ksp.sor.3 RANKS 3 COMMAND test-ksp-sor -hipmat_emu_wavefront 32)
hipmat_add_test(NAME ksp.sor.quick LABELS quick COMMAND test-ksp-sor -quick -hipmat_emu_wavefront 32)

foreach(program cg smoothers)
  add_executable(test-ksp-${program} ${program}.c systems.c twins.c)
  target_link_libraries(test-ksp-${program} PRIVATE hipmat)
  hipmat_add_test(NAME ksp.${program}.1 LABELS hooks COMMAND test-ksp-${program})
  hipmat_add_test(NAME ksp.${program}.3 RANKS 3 COMMAND test-ksp-${program} -hipmat_emu_wavefront 32)
  hipmat_add_test(NAME ksp.${program}.quick LABELS quick COMMAND test-ksp-${program} -quick -hipmat_emu_wavefront 32)
endforeach()
