#include "kernels/hmatrix/packed.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FEWEST_BITS = 3, MOST_BITS = 46 };

// The part of a field's span that numbers may use: with less at its ends, rounding could carry.
static double usable_span(int width) { return FIELD_SPAN * (1 - ldexp(1, -width) - 0x1p-16); }

// The mean squared error of rounding numbers that span 1.
static double rounding_variance(int width) {
  double step = ldexp(FIELD_SPAN, -width) / usable_span(width);
  return step * step / 12;
}

// Adds zero + gain * numbers as a field with `above` bits over it. The lower fields must be there.
static void write_field(int count, const double *restrict numbers, double gain, double zero,
                        int above, int width, uint64_t *restrict words) {
  const uint64_t half = 1ULL << (63 - width), field = ~0ULL << (64 - width);
  for (int i = 0; i < count; i++) {
    double value = zero + gain * numbers[i];
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    words[i] |= (((bits << FIELD_OFFSET) - (words[i] << above) + half) & field) >> above;
  }
}

static double sum_of_squares(int64_t count, const double *numbers) {
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (int64_t i = 0; i < count; i++) sum += numbers[i] * numbers[i];
  return sum;
}

typedef struct {
  int index;
  double u_span, v_span;
  double weight; // its squared error is this times the rounding variance
  double need;   // bits, for an equal share of the allowed error
  int width;
} Cross;

typedef struct {
  Cross *crosses[MOST_FIELDS];
  int fields;
  double need;
} Word;

// Divides its v, and measures what rounding would then cost.
static Cross prepare_cross(const Factors *factors, int l, const double *divisors,
                           double divisor_squares) {
  double *u = factor_u(factors, l), *v = factor_v(factors, l);
  double u_squares = sum_of_squares(factors->rows, u),
         v_squares = sum_of_squares(factors->columns, v);
  for (int j = 0; j < factors->columns; j++) v[j] /= divisors[j];
  double u_span = 2 * fabs(u[factors->kernels->largest(factors->rows, u)]),
         v_span = 2 * fabs(v[factors->kernels->largest(factors->columns, v)]);
  return (Cross){.index = l,
                 .u_span = u_span,
                 .v_span = v_span,
                 .weight = u_span * u_span * factors->rows * v_squares +
                           v_span * v_span * divisor_squares * u_squares};
}

static int heaviest_first(const void *left, const void *right) {
  const Cross *a = left, *b = right;
  return a->weight > b->weight ? -1 : a->weight < b->weight ? 1 : a->index - b->index;
}

// Each further bit goes to the field with the largest error. Returns their squared error.
static double share_bits(const Word *word) {
  double errors[MOST_FIELDS], sum = 0;
  int left = 64;
  for (int f = 0; f < word->fields; f++) {
    left -= word->crosses[f]->width = f ? FEWEST_BITS : FIELD_OFFSET;
    errors[f] = ldexp(word->crosses[f]->weight, -2 * word->crosses[f]->width);
  }
  for (; left; left--) {
    int worst = -1;
    for (int f = 0; f < word->fields; f++)
      if (word->crosses[f]->width < MOST_BITS && (worst < 0 || errors[f] > errors[worst]))
        worst = f;
    if (worst < 0) break;
    word->crosses[worst]->width++;
    errors[worst] /= 4;
  }
  for (int f = 0; f < word->fields; f++)
    sum += word->crosses[f]->weight * rounding_variance(word->crosses[f]->width);
  return sum;
}

static double fullness(const Word *word) {
  return word->fields < MOST_FIELDS ? word->need : INFINITY;
}

// Each cross goes to the word that is least full. Returns the squared error.
static double deal_crosses(int rank, Cross *crosses, int count, Word *words) {
  memset(words, 0, (size_t)count * sizeof *words);
  for (Cross *cross = crosses; cross < crosses + rank; cross++) {
    Word *emptiest = words;
    for (Word *word = words; word < words + count; word++)
      if (fullness(word) < fullness(emptiest)) emptiest = word;
    emptiest->crosses[emptiest->fields++] = cross;
    emptiest->need += cross->need;
  }
  double error = 0;
  for (int i = 0; i < count; i++) error += share_bits(&words[i]);
  return error;
}

// Returns how many words a row takes.
static int fill_fewest_words(int rank, Cross *crosses, double allowed, Word *words) {
  double need = 0;
  qsort(crosses, (size_t)rank, sizeof *crosses, heaviest_first);
  for (Cross *cross = crosses; cross < crosses + rank; cross++)
    need += cross->need =
        fmin(fmax(log2(cross->weight / 12 * rank / allowed) / 2, FEWEST_BITS), MOST_BITS);
  int count = (int)ceil(fmax(need / 64, (double)rank / MOST_FIELDS));
  while (deal_crosses(rank, crosses, count, words) > allowed && count < rank) count++;
  return count;
}

static void write_bundle(const Factors *factors, const Word *word, Bundle *bundle) {
  memset(bundle, 0, (size_t)bundle_bytes(word->fields, factors->rows, factors->columns));
  bundle->fields = (uint8_t)word->fields;
  uint64_t *v = (uint64_t *)bundle_words(bundle), *u = v + factors->columns;
  int above = 0;
  for (int f = 0; f < word->fields; f++) above += word->crosses[f]->width;
  for (int f = word->fields; f--;) {
    const Cross *cross = word->crosses[f];
    const double span = usable_span(cross->width);
    above -= cross->width;
    if (f) bundle->shifts[f - 1] = (uint8_t)(above - FIELD_OFFSET);
    if (!(cross->u_span > 0 && cross->v_span > 0)) continue;
    bundle->scales[f] = cross->u_span / span * (cross->v_span / span);
    write_field(factors->columns, factor_v(factors, cross->index), span / cross->v_span,
                FIELD_MIDDLE, above, cross->width, v);
    write_field(factors->rows, factor_u(factors, cross->index), span / cross->u_span, FIELD_MIDDLE,
                above, cross->width, u);
  }
}

int64_t pack_low_rank(Factors *factors, const double *divisors, double accuracy, Buffer *packed) {
  const int rank = factors->rank;
  if (!rank) return 0;
  Cross *crosses = malloc((size_t)rank * sizeof *crosses);
  Word *words = malloc((size_t)rank * sizeof *words);
  int64_t bytes = -1;
  if (crosses && words && buffer_reserve(packed, rank * (factors_ld(factors) + 2))) {
    const double divisor_squares = sum_of_squares(factors->columns, divisors);
    for (int l = 0; l < rank; l++)
      crosses[l] = prepare_cross(factors, l, divisors, divisor_squares);
    int count =
        fill_fewest_words(rank, crosses, accuracy * accuracy * factors->norm_squared, words);
    bytes = 0;
    for (const Word *word = words; word < words + count; word++) {
      write_bundle(factors, word, (Bundle *)((char *)packed->at + bytes));
      bytes += bundle_bytes(word->fields, factors->rows, factors->columns);
    }
  }
  free(crosses);
  free(words);
  return bytes;
}

static int dense_width(int fields) { return fields > 1 ? 64 / fields : MOST_BITS; }

int64_t pack_dense(int rows, int columns, double *entries, const double *divisors, double accuracy,
                   Buffer *packed) {
  const double allowed = accuracy * accuracy * sum_of_squares((int64_t)rows * columns, entries);
  double least = 0, most = 0;
  for (int64_t j = 0; j < columns; j++) {
    const double scale = 1 / divisors[j];
    for (double *entry = entries + j * rows; entry < entries + (j + 1) * rows; entry++) {
      *entry *= scale;
      least = *entry < least ? *entry : least;
      most = *entry > most ? *entry : most;
    }
  }
  const double span = most > least ? most - least : 1,
               weight = span * span * rows * sum_of_squares(columns, divisors);
  int fields = MOST_DENSE_FIELDS;
  while (fields > 1 && weight * rounding_variance(dense_width(fields)) > allowed) fields--;
  const int width = dense_width(fields);
  const int64_t words = (int64_t)rows * ((columns + fields - 1) / fields),
                bytes = (int64_t)sizeof(PackedDense) + 8 * words;
  if (!buffer_reserve(packed, bytes / 8)) return -1;

  const double gain = usable_span(width) / span;
  PackedDense *leaf = memset(packed->at, 0, (size_t)bytes);
  *leaf = (PackedDense){.scale = 1 / gain,
                        .zero = (float)(FIELD_MIDDLE - gain * (least + most) / 2),
                        .fields = (uint16_t)fields,
                        .width = (uint16_t)width};
  for (int64_t j = columns; j--;)
    write_field(rows, entries + j * rows, gain, leaf->zero, (int)(j % fields) * width, width,
                leaf->words + j / fields * rows);
  return bytes;
}
