# Lists what a run of ctest skipped, from its LastTest.log, as "test: reason". That covers a whole test, a case of
# one of PETSc's programs, and a case of a Python test.
/^[0-9]+\/[0-9]+ Test: / { test = $3 }
/^Skipped: / || /^skipped / || /^OK \(skipped=/ {
  sub(/^[Ss]kipped:? +/, "")
  print test ": " $0
}
