/* One set of names for real and complex scalars in device code. */
#pragma once

#include "host/scalar.h"
#include "intrinsics.hpp"

#include <cmath>
#include <cstring>

#define HM_DEVICE __device__ __forceinline__

#if HM_COMPLEX
HM_DEVICE hm_scalar operator+(hm_scalar a, hm_scalar b) { return {a.re + b.re, a.im + b.im}; }
HM_DEVICE hm_scalar operator-(hm_scalar a, hm_scalar b) { return {a.re - b.re, a.im - b.im}; }
HM_DEVICE hm_scalar operator-(hm_scalar a) { return {-a.re, -a.im}; }
HM_DEVICE hm_scalar operator*(hm_scalar a, hm_scalar b)
{
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
HM_DEVICE bool operator==(hm_scalar a, hm_scalar b) { return a.re == b.re && a.im == b.im; }

/* Scaled by the divisor's larger part, so that no square overflows. */
HM_DEVICE hm_scalar operator/(hm_scalar a, hm_scalar b)
{
  const hm_real size = fmax(fabs(b.re), fabs(b.im)), re = b.re / size, im = b.im / size;
  if (size == (hm_real)INFINITY) return {a.re / size, a.im / size};

  const hm_real divisor = b.re * re + b.im * im;
  return {(a.re * re + a.im * im) / divisor, (a.im * re - a.re * im) / divisor};
}
#endif

namespace hm
{
#if HM_COMPLEX
HM_DEVICE hm_scalar from_real(hm_real re) { return {re, 0}; }
HM_DEVICE hm_real real_part(hm_scalar a) { return a.re; }
HM_DEVICE hm_scalar conjugate(hm_scalar a) { return {a.re, -a.im}; }
HM_DEVICE hm_real magnitude(hm_scalar a) { return hypot(a.re, a.im); }
HM_DEVICE hm_real magnitude_squared(hm_scalar a) { return a.re * a.re + a.im * a.im; }
/* A product with one is not exact for an infinite complex number. */
HM_DEVICE hm_scalar scaled(hm_scalar factor, hm_scalar a) { return factor == from_real(1) ? a : factor * a; }

template <class F>
HM_DEVICE hm_scalar each_part(hm_scalar a, F f)
{
  return {f(a.re), f(a.im)};
}
template <class F>
HM_DEVICE bool any_part(hm_scalar a, F f)
{
  return f(a.re) || f(a.im);
}
HM_DEVICE hm_scalar load_once(const hm_scalar *a) { return {load_once(&a->re), load_once(&a->im)}; }
HM_DEVICE hm_scalar load_fresh(const hm_scalar *a) { return {load_fresh(&a->re), load_fresh(&a->im)}; }

HM_DEVICE void store_fresh(hm_scalar *a, hm_scalar value)
{
  store_fresh(&a->re, value.re);
  store_fresh(&a->im, value.im);
}
#else
HM_DEVICE hm_scalar from_real(hm_real re) { return re; }
HM_DEVICE hm_real real_part(hm_scalar a) { return a; }
HM_DEVICE hm_scalar conjugate(hm_scalar a) { return a; }
HM_DEVICE hm_real magnitude(hm_scalar a) { return fabs(a); }
HM_DEVICE hm_real magnitude_squared(hm_scalar a) { return a * a; }
HM_DEVICE hm_scalar scaled(hm_scalar factor, hm_scalar a) { return factor * a; }

template <class F>
HM_DEVICE hm_scalar each_part(hm_scalar a, F f)
{
  return f(a);
}
template <class F>
HM_DEVICE bool any_part(hm_scalar a, F f)
{
  return f(a);
}
#endif

HM_DEVICE hm_scalar zero() { return from_real(0); }
template <class T>
HM_DEVICE T smaller(T a, T b)
{
  return b < a ? b : a;
}
template <class T>
HM_DEVICE T larger(T a, T b)
{
  return a < b ? b : a;
}

/* A scalar that C passed by pointer, where it is less strictly aligned. */
inline hm_scalar from_host(const hm_scalar *pointer)
{
  hm_scalar value;
  memcpy(&value, static_cast<const void *>(pointer), sizeof value);
  return value;
}
} // namespace hm
