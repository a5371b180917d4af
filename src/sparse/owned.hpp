/* Owners for C++ code: what they hold is freed with them. */
#pragma once

#include "sparse/structure.h"

#include <memory>

namespace hm
{
struct Release {
  void operator()(void *array) const { hm_report_later(hm_free(&array)); }
  void operator()(hm_structure *structure) const { hm_report_later(hm_structure_release(&structure)); }
};

template <class T>
struct DeviceArray : std::unique_ptr<T, Release> {
  hm_status allocate(int64_t count)
  {
    T *array;
    HM_TRY(HM_NEW(count, &array));
    this->reset(array);
    return HM_OK;
  }
};

/* A structure that is on the device. */
struct Pattern {
  std::unique_ptr<hm_structure, Release> structure;
  hm_csr csr = {};

  hm_status share(hm_structure *other)
  {
    structure.reset(hm_structure_retain(other));
    return hm_structure_csr(other, &csr);
  }

  /* Takes over the arrays of a pattern that was made with this status. */
  hm_status take(hm_status made, hm_csr *pattern)
  {
    hm_structure *created;
    if (made != HM_OK) return hm_first_failure(made, hm_csr_release(pattern));
    HM_TRY(hm_structure_from_device(pattern, &created));
    structure.reset(created);
    return hm_structure_csr(created, &csr);
  }

  hm_csr with(const hm_scalar *values) const
  {
    hm_csr matrix = csr;
    matrix.value = const_cast<hm_scalar *>(values);
    return matrix;
  }
};
} // namespace hm
