/* The SELL format as the kernels see it, and the multiplies on it. docs/architecture.md describes the format. */
#pragma once

#include "sparse/multiply.h"

enum { HM_MAX_HEIGHT = 64, HM_MAX_WIDTH = (1 << 22) - 1 };

/* How the columns of a slice are stored. Positions are relative to the slice's `row`, modulo 2^32, so that slices of
   the same shape can share one index block.
   HM_DIAGONALS  per slice column: the distance from the diagonal, then a mask of the rows that have that entry
                 (two words up to height 32, four at 64)
   HM_OFFSETS    a base per slice column; then per slice column and pattern a 16-bit offset, or HM_NO_OFFSET
   HM_FULL       per slice column and pattern the column itself, or -1 */
typedef enum { HM_DIAGONALS, HM_OFFSETS, HM_FULL } hm_encoding;
enum { HM_NO_OFFSET = 0xffff };

/* Each part of an index block starts at a multiple of this many 32-bit words. */
enum { HM_INDEX_ALIGNMENT = 4 };
#define HM_INDEX_WORDS(words) (((words) + HM_INDEX_ALIGNMENT - 1) / HM_INDEX_ALIGNMENT * HM_INDEX_ALIGNMENT)

/* The bits of hm_slice.shape. */
enum {
  HM_SHAPE_ENCODING = 3,
  HM_SHAPE_MAPPED = 4,     /* the index block starts with each row's 16-bit distance from `row` */
  HM_SHAPE_SHARED = 8,     /* then comes a 64-bit mask of the rows whose pattern differs from the row before */
  HM_SHAPE_ROWS_SHIFT = 4, /* six bits: the number of rows, less one */
  HM_SHAPE_WIDTH_SHIFT = 10,
};

typedef struct __attribute__((aligned(16))) {
  uint32_t first_column; /* slice columns stored before this slice; each has `height` values */
  uint32_t index;        /* the first word of its index block */
  int32_t row;
  uint32_t shape;
} hm_slice;

/* A piece of a long row, stored without padding. Its columns are a run from one base (HM_DIAGONALS), a base per
   HM_SEGMENT_GROUP entries and then 16-bit offsets (HM_OFFSETS), or in full. */
enum { HM_SEGMENT_GROUP = 32 };
typedef struct __attribute__((aligned(16))) {
  uint32_t value, index;
  int32_t length;
  uint32_t encoding;
  int32_t row;
  int32_t first_part, parts; /* the row's segments */
  int32_t source;            /* where its entries start in CSR */
} hm_segment;

/* How the values are stored. Codes stand for the values of a dictionary. The stencil's forms do not use the slices. */
typedef enum { HM_FULL_VALUES, HM_CODES, HM_SINGLES, HM_STENCIL_CODES, HM_STENCIL_HALF } hm_storage;
enum { HM_CODE_COUNT = 256, HM_NO_CODE = HM_CODE_COUNT - 1 };

typedef struct {
  int32_t height, slice_count, segment_count;
  uint32_t slice_columns;
  hm_slice *slices;
  hm_segment *segments;
  uint32_t *index;
  hm_storage storage;
  void *values; /* of all panels */
  const hm_scalar *dictionary;
  size_t first_slice_value, first_segment_value;
  hm_scalar *partial; /* one per segment; pending between multiplies */
  unsigned *arrived;  /* one per segment; zero between multiplies */
} hm_sell;

/* Each of these finishes the rows that the layout holds. Only the first takes a dot product, and only without long
 * rows. */
HM_API hm_status hm_spmv_row(const hm_sell *a, const hm_multiply *m, int block_threads);
HM_API hm_status hm_spmv_team(const hm_sell *a, const hm_multiply *m, int block_threads, int threads_per_row);

typedef struct {
  uint32_t columns; /* slice columns in a chunk */
  int32_t count, per_block;
  hm_scalar *carry; /* 2 x height per chunk */
} hm_chunks;
HM_API hm_status hm_spmv_chunk(const hm_sell *a, const hm_multiply *m, int block_threads, const hm_chunks *chunks);

/* Entries in CSR order, cut into tiles of equal size. Such a panel has neither slices nor segments. */
enum { HM_TILE_ENTRIES = 1024 };
typedef struct {
  int32_t count, rows, entries;
  int32_t *start, *column;
  int32_t *first_row; /* of those that start in each tile; then the number of rows */
  hm_scalar *parts;   /* two for each tile, of the rows that cross its ends; pending between multiplies */
  unsigned *arrived;  /* for the row that leaves each tile; zero between multiplies */
} hm_tiles;
HM_API hm_status hm_spmv_tile(const hm_sell *a, const hm_multiply *m, const hm_tiles *tiles);

enum { HM_COLUMNS_AT_ONCE = 8 };
/* Unless `x_rows` is zero, that many rows of x are first copied so that a row's columns lie side by side. */
HM_API hm_status hm_spmv_columns(const hm_sell *a, const hm_block_multiply *m, int32_t x_rows);
