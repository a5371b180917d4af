#include "sparse/sell/encode.h"

#include <stdlib.h>
#include <string.h>

/* The rows of a slice, and which of them have a pattern of their own. */
typedef struct {
  const hm_row *rows;
  int count, patterns;
  int32_t base, width;
  uint64_t leaders;
  bool mapped, shared;
} outline;

static bool moved_copy(const hm_row *a, const hm_row *b, hm_index shift)
{
  if (a->length != b->length || (a->length && b->column[0] - a->column[0] != shift)) return false;
  hm_index difference = 0;
  for (int32_t k = 0; k < a->length; k++) difference |= b->column[k] - a->column[k] - shift;
  return !difference;
}

static outline outline_of(const hm_row *rows, int count, int height)
{
  outline o = {.rows = rows, .count = count, .base = rows[0].row};
  for (int r = 0; r < count; r++) {
    if (rows[r].row < o.base) o.base = rows[r].row;
    if (rows[r].length > o.width) o.width = rows[r].length;
    o.mapped |= rows[r].row != rows[0].row + r;
    if (!r || !moved_copy(rows + r - 1, rows + r, 0)) o.leaders |= (uint64_t)1 << r;
  }
  /* Sharing costs a mask, and a load that the index loads must wait for. */
  o.patterns = __builtin_popcountll(o.leaders);
  o.shared = 4 * o.patterns <= 3 * height && (int64_t)(height - o.patterns) * o.width > 32;
  if (!o.shared) {
    o.leaders = UINT64_MAX;
    o.patterns = height;
  }
  return o;
}

static int diagonal_words(int height) { return height > 32 ? 4 : 2; }

/* Merges a row's diagonals into a sorted list. Returns the new count, or -1 past `limit`. */
static int32_t merge_diagonals(const hm_diagonal *old, int32_t count, const hm_row *row, uint64_t mask, int32_t limit,
                               hm_diagonal *merged)
{
  int32_t i = 0, k = 0, n = 0;
  for (; i < count || k < row->length; n++) {
    const int64_t had = i < count ? old[i].distance : INT64_MAX;
    const int64_t next = k < row->length ? (int64_t)row->column[k] - row->row : INT64_MAX;
    if (n == limit) return -1;
    merged[n] = (hm_diagonal){had < next ? had : next, (had <= next ? old[i].mask : 0) | (next <= had ? mask : 0)};
    i += had <= next;
    k += next <= had;
  }
  return n;
}

/* The slice's diagonals, or NULL if they would take more bytes, padding included, than 16-bit offsets. */
static hm_status find_diagonals(hm_encoder *e, const outline *o, const hm_diagonal **found, int32_t *count)
{
  const int64_t values = e->height * (int64_t)sizeof(hm_scalar);
  const int64_t fair =
      o->width * (values + 2 * (int64_t)o->patterns + 4) / (values + 4 * (int64_t)diagonal_words(e->height));
  const int32_t limit = fair < HM_MAX_WIDTH ? (int32_t)fair : HM_MAX_WIDTH;
  HM_TRY(hm_grow(&e->diagonals, &e->diagonal_capacity, 2 * (size_t)limit + 1, sizeof *e->diagonals));
  hm_diagonal *list = e->diagonals, *other = list + limit;
  *count = 0;
  for (int r = 0; r < o->count && *count >= 0;) {
    const hm_row *first = o->rows + r;
    uint64_t run = 0;
    do run |= (uint64_t)1 << r++;
    while (r < o->count && moved_copy(first, o->rows + r, o->rows[r].row - first->row));
    *count = merge_diagonals(list, *count, first, run, limit, other);
    hm_diagonal *const merged = other;
    other = list;
    list = merged;
  }
  *found = *count >= 0 ? list : NULL;
  return HM_OK;
}

hm_status hm_has_diagonals(hm_encoder *encoder, const hm_row *rows, int count, bool *has)
{
  const outline o = outline_of(rows, count, encoder->height);
  const hm_diagonal *diagonals;
  int32_t width;
  HM_TRY(find_diagonals(encoder, &o, &diagonals, &width));
  *has = diagonals != NULL;
  return HM_OK;
}

static size_t write_diagonals(const hm_diagonal *diagonals, int32_t count, int height, uint32_t *word)
{
  const size_t each = (size_t)diagonal_words(height), words = HM_INDEX_WORDS(each * (size_t)count);
  memset(word, 0, words * sizeof *word);
  for (int32_t k = 0; k < count; k++, word += each) {
    word[0] = (uint32_t)diagonals[k].distance;
    if (each == 2) word[1] = (uint32_t)diagonals[k].mask;
    else memcpy(word + 2, &diagonals[k].mask, sizeof diagonals[k].mask);
  }
  return words;
}

/* Returns the words written, or zero if some slice column spans more than 16 bits. */
static size_t write_offsets(const outline *o, uint32_t *word)
{
  const size_t width = (size_t)o->width, patterns = (size_t)o->patterns, bases = HM_INDEX_WORDS(width);
  const size_t words = bases + HM_INDEX_WORDS((width * patterns + 1) / 2);
  int32_t *low = (int32_t *)word;
  char *offsets = (char *)(word + bases);
  for (size_t k = 0; k < bases; k++) low[k] = k < width ? INT32_MAX : 0;
  for (int r = 0; r < o->count; r++) {
    const hm_row row = o->rows[r];
    if (o->leaders >> r & 1)
      for (int32_t k = 0; k < row.length; k++) low[k] = row.column[k] < low[k] ? (int32_t)row.column[k] : low[k];
  }
  memset(offsets, 0xff, (words - bases) * sizeof *word);
  for (size_t r = 0, pattern = 0; r < (size_t)o->count; r++) {
    if (!(o->leaders >> r & 1)) continue;
    const hm_row row = o->rows[r];
    for (size_t k = 0; k < (size_t)row.length; k++) {
      if (row.column[k] - low[k] >= HM_NO_OFFSET) return 0;
      const uint16_t offset = (uint16_t)(row.column[k] - low[k]);
      memcpy(offsets + (k * patterns + pattern) * sizeof offset, &offset, sizeof offset);
    }
    pattern++;
  }
  for (size_t k = 0; k < width; k++) word[k] -= (uint32_t)o->base;
  return words;
}

static size_t write_full(const outline *o, uint32_t *word)
{
  const size_t patterns = (size_t)o->patterns, words = HM_INDEX_WORDS((size_t)o->width * patterns);
  memset(word, 0xff, words * sizeof *word);
  for (int r = 0; r < o->count; r++) {
    if (!(o->leaders >> r & 1)) continue;
    const hm_row row = o->rows[r];
    for (size_t k = 0; k < (size_t)row.length; k++) word[k * patterns] = (uint32_t)row.column[k];
    word++;
  }
  return words;
}

static size_t write_row_map(const outline *o, int height, uint32_t *word)
{
  uint16_t map[HM_MAX_HEIGHT] = {0};
  const size_t words = HM_INDEX_WORDS(((size_t)height + 1) / 2);
  for (int r = 0; r < o->count; r++) map[r] = (uint16_t)(o->rows[r].row - o->base);
  memcpy(word, map, words * sizeof *word);
  return words;
}

hm_status hm_encode_slice(hm_encoder *encoder, const hm_row *rows, int count, hm_slice *slice)
{
  const int height = encoder->height;
  outline o = outline_of(rows, count, height);
  const hm_diagonal *diagonals;
  int32_t diagonal_count;
  uint32_t *word;
  HM_TRY(find_diagonals(encoder, &o, &diagonals, &diagonal_count));
  if (diagonals) {
    o.width = diagonal_count;
    o.shared = false;
  }
  HM_TRY(hm_pool_reserve(&encoder->pool, (size_t)o.width * ((size_t)height + 4) + HM_MAX_HEIGHT, &word));

  size_t header = o.mapped ? write_row_map(&o, height, word) : 0, body = 0;
  if (o.shared) {
    const uint64_t mask[HM_INDEX_ALIGNMENT / 2] = {o.leaders};
    memcpy(word + header, mask, sizeof mask);
    header += HM_INDEX_ALIGNMENT;
  }
  hm_encoding encoding = HM_DIAGONALS;
  if (diagonals) body = write_diagonals(diagonals, diagonal_count, height, word + header);
  else if (o.patterns > 2 && (body = write_offsets(&o, word + header))) encoding = HM_OFFSETS;
  else {
    body = write_full(&o, word + header);
    encoding = HM_FULL;
  }
  slice->index = hm_pool_commit(&encoder->pool, header + body, encoding != HM_FULL);
  slice->row = o.base;
  slice->shape = (uint32_t)encoding | (o.mapped ? HM_SHAPE_MAPPED : 0) | (o.shared ? HM_SHAPE_SHARED : 0) |
                 (uint32_t)(count - 1) << HM_SHAPE_ROWS_SHIFT | (uint32_t)o.width << HM_SHAPE_WIDTH_SHIFT;
  return HM_OK;
}

static hm_encoding segment_encoding(const hm_index *column, int32_t length)
{
  int descends = 0; /* AIJ's own multiply accepts a user's unsorted arrays */
  for (int32_t k = 1; k < length; k++) descends |= column[k] <= column[k - 1];
  if (descends) return HM_FULL;
  if (column[length - 1] - column[0] == length - 1) return HM_DIAGONALS;
  for (int32_t k = 0; k < length; k += HM_SEGMENT_GROUP) {
    const int32_t last = (k + HM_SEGMENT_GROUP < length ? k + HM_SEGMENT_GROUP : length) - 1;
    if (column[last] - column[k] > UINT16_MAX) return HM_FULL;
  }
  return HM_OFFSETS;
}

hm_status hm_encode_segment(hm_encoder *encoder, const hm_index *column, hm_segment *segment)
{
  const hm_encoding encoding = segment_encoding(column, segment->length);
  const size_t length = (size_t)segment->length,
               bases = HM_INDEX_WORDS((length + HM_SEGMENT_GROUP - 1) / HM_SEGMENT_GROUP);
  const size_t words = HM_INDEX_WORDS(encoding == HM_DIAGONALS ? 1
                                      : encoding == HM_OFFSETS ? bases + (length + 1) / 2
                                                               : length);
  uint32_t *word;
  HM_TRY(hm_pool_reserve(&encoder->pool, words, &word));
  memset(word, 0, words * sizeof *word);
  word[0] = (uint32_t)column[0];
  if (encoding == HM_FULL)
    for (size_t k = 0; k < length; k++) word[k] = (uint32_t)column[k];
  for (size_t first = 0; encoding == HM_OFFSETS && first < length; first += HM_SEGMENT_GROUP) {
    const size_t count = length - first < HM_SEGMENT_GROUP ? length - first : HM_SEGMENT_GROUP;
    uint16_t offsets[HM_SEGMENT_GROUP];
    word[first / HM_SEGMENT_GROUP] = (uint32_t)column[first];
    for (size_t k = 0; k < count; k++) offsets[k] = (uint16_t)(column[first + k] - column[first]);
    memcpy(word + bases + first / 2, offsets, count * sizeof *offsets);
  }
  segment->encoding = encoding;
  segment->index = hm_pool_commit(&encoder->pool, words, encoding != HM_FULL);
  return HM_OK;
}

void hm_encoder_free(hm_encoder *encoder)
{
  hm_pool_free(&encoder->pool);
  free(encoder->diagonals);
  encoder->diagonals = NULL;
}
