/* The choice of layout and kernel: a pure function of the row statistics, the device and what the user asked for. */
#pragma once

#include "device/tuning.h"
#include "sparse/sell/statistics.h"

/* PETSc's numbers for -mat_sell_spmv_hip_kernel. From 2 to 6, kernel k has 2^(k - 1) threads per row. */
enum {
  HM_KERNEL_AUTOMATIC = 0,
  HM_KERNEL_THREAD_PER_ROW = 1,
  HM_KERNEL_WAVE_PER_SLICE = 7,
  HM_KERNEL_EQUAL_CHUNKS = 8,
  HM_KERNEL_BLOCK_PER_SLICE = 9,
  HM_KERNEL_TILES = 10, /* ours, and never asked for */
};

enum { HM_MAX_SORT_WINDOW = 1 << 15, HM_MAX_PANELS = 64 };

/* Zero leaves a field to the choice. */
typedef struct {
  int kernel, height, block_y, chunk_size, chunks_per_block;
  int long_row, sort_window, panels;
} hm_sell_request;

typedef struct {
  int kernel, height, threads_per_row, block_threads, chunk_columns, chunks_per_block;
  int long_row;       /* longer rows are split off */
  int segment_length; /* into pieces of at most this many entries */
  int sort_window;    /* rows that may be sorted among themselves */
  int panels;         /* ranges of columns, multiplied one after the other */
} hm_sell_choice;

HM_API hm_sell_choice hm_sell_choose(const hm_row_statistics *rows, const hm_target *target,
                                     const hm_sell_request *request);
/* Whether tiles would be faster than the slices of this choice. */
HM_API bool hm_prefers_tiles(const hm_row_statistics *rows, const hm_sell_request *request,
                             const hm_sell_choice *choice);
HM_API const char *hm_kernel_name(int kernel);
