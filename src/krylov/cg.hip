/* With Jacobi an iteration makes ten passes over a vector beside the multiply: the step reads w, r and the scale and
   writes r, and the advance reads r, the scale, p and x and writes p and x. */
#include "krylov/cg.h"
#include "vector/reduce.hpp"

#include <cstdlib>

namespace hm
{
namespace
{
constexpr int kept = 4; /* a step reads two iterations and writes a third */
constexpr int places = kept * HM_CG_SUMS;
constexpr int entries = HM_COMPLEX ? 2 : 4; /* that a thread has in flight */

enum class Progress { known, on_device, being_posted };

/* A scalar that an earlier kernel left on the device, or that the host knows. */
struct Number {
  const hm_scalar *address;
  hm_scalar value;

  /* Without the sum, clang 15 chooses between the two addresses, which takes scratch memory and a flat load. */
  HM_DEVICE hm_scalar get() const { return address ? *address + zero() : value; }
};

/* Where a sum goes, for later kernels and for the host; NULL if it is not wanted. */
struct Outlet {
  hm_scalar *device, *host;

  HM_DEVICE void put(hm_scalar value) const
  {
    if (device) *device = value;
    if (host) post(host, never_pending(value));
  }
};

HM_DEVICE bool usable(hm_scalar a)
{
  return !(a == zero()) && !any_part(a, [](hm_real part) { return !(fabs(part) < (hm_real)INFINITY); });
}

HM_DEVICE bool opposite(hm_scalar a, hm_scalar b)
{
  return (real_part(a) < 0 && real_part(b) > 0) || (real_part(a) > 0 && real_part(b) < 0);
}

struct Step {
  Number rz, last_rz, curvature, last_curvature;
  const hm_scalar *w; /* NULL for no step */
  hm_scalar *alpha;
  Outlet curvature_out;

  HM_DEVICE hm_scalar length(bool hermitian) const
  {
    const hm_scalar above = rz.get(), below = curvature.get();
    const bool flipped = opposite(below, last_curvature.get()) || (!HM_COMPLEX && opposite(above, last_rz.get()));
    if (flipped || !usable(above) || !usable(below)) return zero();
    return above / (hermitian ? conjugate(below) : below);
  }
};

struct Sums : Add {
  static constexpr int capacity = 2;
  Outlet product, squares;
  bool of_z, hermitian;
};

/* A thread's entries from i on. Those of a whole tile need no guards, which would make each store wait for the last. */
template <bool Whole>
HM_DEVICE void step_entries(int64_t i, int64_t n, hm_scalar alpha, const Step &step, const hm_cg_residual &v,
                            const Sums &sums, hm_scalar *sum)
{
  const hm_scalar *other = v.z ? v.z : v.scale;
  hm_scalar r[entries], w[entries], z[entries];
  HM_UNROLL for (int64_t e = 0; e < entries; e++)
  {
    const int64_t at = i + e * default_block;
    const bool inside = Whole || at < n;
    r[e] = inside ? v.r[at] : zero();
    w[e] = inside && step.w ? step.w[at] : zero();
    z[e] = inside && other ? other[at] : zero();
  }

  if (!(alpha == zero())) {
    HM_UNROLL for (int64_t e = 0; e < entries; e++)
    {
      if (Whole || i + e * default_block < n) v.r[i + e * default_block] = r[e] = r[e] - alpha * w[e];
    }
  }

  HM_UNROLL for (int e = 0; e < entries; e++)
  {
    if (!v.z) z[e] = v.scale ? z[e] * r[e] : r[e];
    sum[0] = sum[0] + z[e] * (sums.hermitian ? conjugate(r[e]) : r[e]);
    sum[1] = sum[1] + from_real(magnitude_squared(sums.of_z ? z[e] : r[e]));
  }
}

/* It runs from the last entry to the first: the multiply has left the end of w in the cache, and the advance will
   find the start of r there. */
__global__ void __launch_bounds__(default_block)
    step_and_measure(EarlierWork earlier, int64_t n, Step step, hm_cg_residual v, Sums sums, hm_scalar *partial)
{
  await(earlier);
  constexpr int64_t tile = (int64_t)default_block * entries;
  const hm_scalar alpha = step.w ? step.length(sums.hermitian) : zero();
  hm_scalar sum[Sums::capacity] = {zero(), zero()};

  for (int64_t first = ((n - 1) / tile - blockIdx.x) * tile; first >= 0; first -= gridDim.x * tile) {
    if (first + tile <= n) step_entries<true>(first + threadIdx.x, n, alpha, step, v, sums, sum);
    else step_entries<false>(first + threadIdx.x, n, alpha, step, v, sums, sum);
  }

  hm_scalar total;
  if (!join_grid<Sums>(sum, Sums::capacity, partial, &total)) return;
  if (threadIdx.x == 1) return sums.squares.put(total);
  sums.product.put(total);
  if (!step.w) return;
  *step.alpha = alpha;
  step.curvature_out.put(step.curvature.get());
}

struct Advance {
  Number rz, last_rz;
  const hm_scalar *alpha;
  hm_scalar *p, *x;
  bool turns, first; /* p is written; and it is not read */
};

/* That many entries from i on, a block apart. */
template <int Entries>
HM_DEVICE void advance_entries(int64_t i, const Advance &a, const hm_cg_residual &v)
{
  hm_scalar p[Entries], x[Entries], z[Entries], scale[Entries];
  HM_UNROLL for (int64_t e = 0; e < Entries; e++)
  {
    const int64_t at = i + e * default_block;
    p[e] = a.first ? zero() : a.p[at];
    x[e] = a.x ? a.x[at] : zero();
    z[e] = a.turns ? v.z[at] : zero();
    scale[e] = v.scale ? v.scale[at] : zero();
  }

  const hm_scalar alpha = a.x ? *a.alpha : zero();
  const hm_scalar beta = a.turns && !a.first ? a.rz.get() / a.last_rz.get() : zero();
  if (a.x && !(alpha == zero())) {
    HM_UNROLL for (int64_t e = 0; e < Entries; e++) a.x[i + e * default_block] = x[e] + alpha * p[e];
  }
  if (!a.turns) return;
  HM_UNROLL for (int64_t e = 0; e < Entries; e++) a.p[i + e * default_block] =
      (v.scale ? scale[e] * z[e] : z[e]) + beta * p[e];
}

template <int Entries>
__global__ void __launch_bounds__(default_block) advance(EarlierWork earlier, int64_t n, Advance a, hm_cg_residual v)
{
  await(earlier);
  const int64_t first = (int64_t)blockIdx.x * Entries * default_block + threadIdx.x;
  if (first + (int64_t)(Entries - 1) * default_block < n) return advance_entries<Entries>(first, a, v);
  for (int64_t i = first; i < n; i += default_block) advance_entries<1>(i, a, v);
}

int place_of(int64_t k, hm_cg_sum sum) { return (int)(k % kept) * HM_CG_SUMS + sum; }
} // namespace
} // namespace hm

using namespace hm;

struct hm_cg {
  int64_t n;
  bool hermitian;
  hm_scalar *device, *posted; /* a place for each sum; the device's has alpha after them */
  hm_scalar value[places];
  Progress progress[places];
};

namespace
{
hm_status receive(hm_cg *cg, int place)
{
  const Progress progress = cg->progress[place];
  cg->progress[place] = Progress::known;
  if (progress == Progress::being_posted) return hm_mailbox_wait(1, cg->posted + place, cg->value + place);
  return progress == Progress::known ? HM_OK : hm_download(cg->value + place, cg->device + place, sizeof(hm_scalar));
}

/* A sum that nobody waited for could otherwise arrive in the place of a later one. */
hm_status clear(hm_cg *cg, int place)
{
  return cg->progress[place] == Progress::being_posted ? receive(cg, place) : HM_OK;
}

Number number(const hm_cg *cg, int64_t k, hm_cg_sum sum)
{
  if (k < 0) return {};
  const int place = place_of(k, sum);
  return {cg->progress[place] == Progress::known ? nullptr : cg->device + place, cg->value[place]};
}

/* The places are those of the product, the squares and the curvature, or -1. */
hm_status run_sums(hm_cg *cg, Step step, const hm_cg_residual &residual, bool of_z, const int (&place)[3])
{
  Outlet outlet[3] = {};
  for (int j = 0; j < 3; j++) {
    if (place[j] < 0) continue;
    HM_TRY(clear(cg, place[j]));
    memset(static_cast<void *>(cg->posted + place[j]), 0xff, sizeof(hm_scalar));
    outlet[j] = {cg->device + place[j], cg->posted + place[j]};
  }
  step.curvature_out.host = outlet[2].host;

  hm_mailbox box;
  HM_TRY(hm_mailbox_open(0, &box));
  const Sums sums{{}, outlet[0], outlet[1], of_z, cg->hermitian};
  const Grid grid{reduction_blocks(cg->n, (int64_t)default_block * entries, Shape<Sums>::blocks_per_unit)};
  HM_TRY(launch_early("step of CG", grid, step_and_measure, cg->n, step, residual, sums, box.partial));

  for (const int p : place)
    if (p >= 0) cg->progress[p] = Progress::being_posted;
  return HM_OK;
}

int place_if(bool wanted, int64_t k, hm_cg_sum sum) { return wanted ? place_of(k, sum) : -1; }
} // namespace

hm_status hm_cg_create(hm_cg **cg)
{
  HM_TRY(HM_HOST_NEW(1, cg));
  hm_status status = HM_NEW(places + 1, &(*cg)->device);
  if (status == HM_OK) status = hm_pinned_alloc(places * sizeof(hm_scalar), &(*cg)->posted);
  if (status != HM_OK) (void)hm_cg_destroy(cg);
  return status;
}

hm_status hm_cg_destroy(hm_cg **cg)
{
  if (!*cg) return HM_OK;
  hm_status status = HM_OK;
  for (int place = 0; place < places; place++) status = hm_first_failure(status, clear(*cg, place));

  status = hm_first_failure(status, hm_free(&(*cg)->device));
  status = hm_first_failure(status, hm_pinned_free(&(*cg)->posted));
  free(*cg);
  *cg = nullptr;
  return status;
}

void hm_cg_start(hm_cg *cg, int64_t n, bool hermitian)
{
  cg->n = n;
  cg->hermitian = hermitian;
}

hm_status hm_cg_get(hm_cg *cg, int64_t k, hm_cg_sum sum, hm_scalar *value)
{
  HM_TRY(receive(cg, place_of(k, sum)));
  memcpy(static_cast<void *>(value), cg->value + place_of(k, sum), sizeof *value);
  return HM_OK;
}

void hm_cg_set(hm_cg *cg, int64_t k, hm_cg_sum sum, const hm_scalar *value)
{
  cg->value[place_of(k, sum)] = from_host(value);
}

hm_status hm_cg_measure(hm_cg *cg, int64_t k, const hm_cg_residual *residual, hm_cg_wanted wanted)
{
  return run_sums(cg, {}, *residual, wanted.of_z,
                  {place_if(wanted.rz, k, HM_CG_RZ), place_if(wanted.squares, k, HM_CG_SQUARES), -1});
}

hm_status hm_cg_expect_curvature(hm_cg *cg, int64_t k, hm_scalar **address)
{
  const int place = place_of(k, HM_CG_CURVATURE);
  HM_TRY(clear(cg, place));
  cg->progress[place] = Progress::on_device;
  *address = cg->device + place;
  return HM_OK;
}

hm_status hm_cg_measure_curvature(hm_cg *cg, int64_t k, const hm_scalar *p, const hm_scalar *w)
{
  return run_sums(cg, {}, {const_cast<hm_scalar *>(p), w, nullptr}, false, {place_of(k, HM_CG_CURVATURE), -1, -1});
}

hm_status hm_cg_step(hm_cg *cg, int64_t k, const hm_scalar *w, const hm_cg_residual *residual, hm_cg_wanted wanted)
{
  const bool unposted = cg->progress[place_of(k, HM_CG_CURVATURE)] == Progress::on_device;
  const Step step{number(cg, k, HM_CG_RZ),
                  number(cg, k - 1, HM_CG_RZ),
                  number(cg, k, HM_CG_CURVATURE),
                  number(cg, k - 1, HM_CG_CURVATURE),
                  w,
                  cg->device + places,
                  {}};
  return run_sums(cg, step, *residual, wanted.of_z,
                  {place_if(wanted.rz, k + 1, HM_CG_RZ), place_if(wanted.squares, k + 1, HM_CG_SQUARES),
                   place_if(unposted, k, HM_CG_CURVATURE)});
}

hm_status hm_cg_advance(hm_cg *cg, int64_t k, const hm_cg_residual *residual, hm_scalar *p, hm_scalar *x)
{
  const Advance a{
      number(cg, k, HM_CG_RZ), number(cg, k - 1, HM_CG_RZ), cg->device + places, p, x, residual != nullptr, k == 0};
  hm_cg_residual v{};
  if (residual)
    v = residual->z ? hm_cg_residual{nullptr, residual->z, nullptr}
                    : hm_cg_residual{nullptr, residual->r, residual->scale};

  /* Short vectors gain more from having many threads than from loads in flight. */
  if (cg->n < (int64_t)hm_device()->compute_units * hm_device()->threads_per_unit)
    return launch_early("direction of CG", threads_for(cg->n), advance<1>, cg->n, a, v);
  return launch_early("direction of CG", threads_for(pieces(cg->n, 2)), advance<2>, cg->n, a, v);
}
