#include "engine/workloads/hmatrix/gpu_product.h"

#include "engine/runtime/ranks.h"
#include "engine/workloads/hmatrix/layout.h"

static Gemvs part_of(Gemvs list, Range gemvs) {
  list.gemvs += gemvs.begin;
  list.count = range_length(gemvs);
  return list;
}

static void pad(Offload *card, const CardProduct *own, Range gemvs) {
  if (!own->batches.unpadded) return;
  Gemvs unpadded = part_of(own->unpadded, gemvs);
  card->cuda->pad(card->device, &unpadded, own->all.gemvs + gemvs.begin, (void *)own->all.matrices);
}

static Range bytes_of(const HMatrix *matrix, Range leaves) {
  const Leaf *list = matrix->leaves;
  int64_t count = matrix->leaf_count, end = matrix->facts.bytes;
  return (Range){leaves.begin < count ? list[leaves.begin].start : end,
                 leaves.end < count ? list[leaves.end].start : end};
}

// Those that each piece completes: no later one adds to them.
static void find_rows(const HMatrix *matrix, const CardShare *leaves, int pieces, Range *rows) {
  Range later = {matrix->mesh->count, 0};
  for (int piece = pieces; piece--;) {
    int64_t end = later.begin;
    for (int64_t i = leaves->pieces[piece].begin; i < leaves->pieces[piece].end; i++) {
      const Block *block = &matrix->leaves[i].block;
      later = (Range){MIN(later.begin, block->row), MAX(later.end, block->row + block->rows)};
    }
    rows[piece] = (Range){later.begin, end};
  }
  for (int piece = 0; piece < pieces; piece++)
    rows[piece] = (Range){MIN(rows[piece].begin, later.end), MIN(rows[piece].end, later.end)};
}

// The padding leaps whenever the largest leaves come to share a batch, so auto keeps it in bounds.
static Batches make_batches(const Lab *lab, const Offload *card, const CardShare *leaves,
                            BatchPlan *plan) {
  static const double most_zeros = 0.9, most_of_the_card = 0.9;
  bool bounded =
      plan->batching == BATCH_PADDED && settings_is_default(&lab->plan->asked, KNOB_BATCH_COUNT);
  double room = most_of_the_card * (double)card->cuda->free_bytes(card->device) -
                (double)range_length(bytes_of(lab_matrix(lab), leaves->all));
  for (;; plan->batch_count /= 2) {
    Batches batches = batches_make(lab_matrix(lab), leaves->pieces, card->pieces, plan);
    bool too_large = batches.wasted > most_zeros ||
                     (double)batches.padded_numbers * type_bytes(lab->plan->type) > room;
    if (!bounded || !too_large || plan->batch_count == 1) return batches;
    batches_free(&batches);
  }
}

static bool has_room(Lab *lab, const Offload *card, const Batches *batches, int64_t bytes) {
  double padded = (double)batches->padded_numbers * type_bytes(lab->plan->type);
  if (offload_has_room(card, (double)bytes + padded, &lab->error)) return true;
  if (padded > 0 &&
      offload_has_room(card, (double)bytes + (1 - batches->wasted) * padded, &(Error){""}))
    error_set(&lab->error, "%s; %s of the padded matrix is zeros, so try a smaller --batch-count",
              text("%s", lab->error.text).s, percent_text(batches->wasted).s);
  return false;
}

// cuBLAS adds without atomics, so each of its streams needs a y of its own.
static const Segment *list_streams(Offload *card, const GpuProduct *product) {
  Segment segments[MOST_STREAMS];
  for (int i = 0; i < product->plan.streams; i++)
    segments[i] = (Segment){0, product->size, i * product->size};
  return offload_allocate(card, segments, product->plan.streams * (int64_t)sizeof *segments);
}

static bool prepare_card(Lab *lab, Offload *card, Region *stored, GpuProduct *product,
                         Range *rows) {
  const HMatrix *matrix = lab_matrix(lab);
  const Type type = lab->plan->type;
  CardProduct *own = &product->cards[card->place];
  const Batches *batches = &own->batches;
  bool single = product->plan.batching == BATCH_SINGLE;
  card->pieces = batch_pieces(lab->plan, (double)matrix->facts.bytes / card->count,
                              card->count > 1 || rank_count() > 1);
  CardShare bytes = offload_share(card, matrix->facts.bytes, 1),
            leaves = {layout_leaves_in(matrix, bytes.all)};
  bytes.all = bytes_of(matrix, leaves.all);
  for (int i = 0; i < card->pieces; i++) {
    leaves.pieces[i] = layout_leaves_in(matrix, bytes.pieces[i]);
    bytes.pieces[i] = bytes_of(matrix, leaves.pieces[i]);
  }
  find_rows(matrix, &leaves, card->pieces, rows);
  own->batches = make_batches(lab, card, &leaves, &product->plan);
  own->stride = batches->vectors + (single ? product->plan.streams * product->size : 0);
  card->facts.wasted = batches->wasted;
  card->facts.idle_blocks = batches->idle_blocks;
  card->facts.launches = batches->count;

  int64_t list_bytes = batches->gemv_count * (int64_t)sizeof(Gemv),
          vector_bytes = 2 * own->stride * (int64_t)sizeof(double);
  if (!has_room(lab, card, batches, range_length(bytes.all) + 2 * list_bytes + vector_bytes))
    return false;
  own->all = (Gemvs){type, offload_array(card, stored, &bytes, 1, SENT)};
  own->all.vectors = offload_allocate(card, NULL, vector_bytes);
  own->all.gemvs = offload_allocate(card, batches->gemvs, list_bytes);
  if (single) own->streams = list_streams(card, product);
  if (batches->unpadded) {
    own->unpadded = own->all;
    own->unpadded.gemvs = offload_allocate(card, batches->unpadded, list_bytes);
    own->all.matrices = offload_allocate(card, NULL, batches->padded_numbers * type_bytes(type));
  }
  if (!offload_sound(card, &lab->error)) return false;
  pad(card, own, (Range){0, batches->gemv_count});
  return true;
}

bool gpu_product_prepare(Lab *lab, Region *stored, GpuProduct *product) {
  Range rows[MOST_DEVICES][MOST_PIECES] = {0};
  product->size = lab_matrix(lab)->mesh->count;
  product->plan = matrix_plan(lab->plan)->batches;
  if (!product->plan.batch_count)
    product->plan.batch_count = auto_batch_count(product->plan.batching, product->size);
  EACH_CARD (card, lab->offload)
    if (!prepare_card(lab, card, stored, product, rows[card->place])) return false;
  product->gather = gather_create(lab->offload, rows);
  product->host_x =
      offload_allocate_host(lab->offload, 2 * product->size * (int64_t)sizeof(double));
  product->host_y = product->host_x + product->size;
  return offload_sound(lab->offload, &lab->error);
}

void gpu_product_release(GpuProduct *product) {
  for (int i = 0; i < MOST_DEVICES; i++) batches_free(&product->cards[i].batches);
  gather_free(product->gather);
}

static double *x_on(const Offload *card, const GpuProduct *product, int pair) {
  const CardProduct *own = &product->cards[card->place];
  return own->all.vectors + pair * own->stride;
}

static void queue_batch(Offload *card, const GpuProduct *product, int pair, int64_t number) {
  const Cuda *cuda = card->cuda;
  const CardProduct *own = &product->cards[card->place];
  const Batch *batch = &own->batches.list[number];
  Gemvs list = part_of(own->all, batch->gemvs);
  list.vectors = x_on(card, product, pair);
  list.stream = (int)(number % product->plan.streams);
  Gemv gemv = own->batches.gemvs[batch->gemvs.begin];
  switch (product->plan.batching) {
  case BATCH_FUSED: cuda->gemv_tiles(card->device, &list); break;
  case BATCH_PLAIN: cuda->gemv_plain(card->device, &list); break;
  case BATCH_SINGLE:
    if (!gemv.transposed) gemv.out += own->batches.vectors + (list.stream - 1) * product->size;
    cuda->gemv_single(card->device, &list, &gemv);
    break;
  default: cuda->gemv_batch(card->device, &list, batch->rows, batch->columns);
  }
}

// All are done before anything that is queued later.
static void queue_batches(Offload *card, const GpuProduct *product, int pair, Range batches) {
  Device *device = card->device;
  for (int stream = 1; stream < product->plan.streams; stream++)
    card->cuda->follow(device, stream, device, 0);
  for (int64_t i = batches.begin; i < batches.end && !*card->cancel; i++)
    queue_batch(card, product, pair, i);
  for (int stream = 1; stream < product->plan.streams; stream++)
    card->cuda->follow(device, 0, device, stream);
}

static void queue_piece(Offload *card, const GpuProduct *product, int pair, int piece, bool fresh) {
  const CardProduct *own = &product->cards[card->place];
  const BatchPiece *work = &own->batches.pieces[piece];
  double *x = x_on(card, product, pair), *y = x + product->size;
  offload_start_piece(card, piece);
  if (fresh) pad(card, own, work->gemvs);
  if (!piece)
    card->cuda->clear(card->device, y, (own->stride - product->size) * (int64_t)sizeof *y);
  queue_batches(card, product, pair, work->of_x);
  queue_batches(card, product, pair, work->of_u);
  if (own->streams)
    card->cuda->add_up(card->device, product->size, own->streams, product->plan.streams,
                       x + own->batches.vectors, y);
}

void gpu_product_queue(Offload *offload, const GpuProduct *product, int pair, bool first_in_step) {
  EACH_CARD (card, offload->next) {
    card->cuda->follow(card->device, 0, offload->device, 0);
    card->cuda->copy_between(card->device, 0, x_on(card, product, pair), card->device,
                             gpu_product_x(product, pair), offload->device,
                             product->size * (int64_t)sizeof(double));
  }
  for (int piece = 0; piece < offload->pieces; piece++) {
    EACH_CARD (card, offload) {
      queue_piece(card, product, pair, piece, first_in_step && card->ways & SENT);
      if (product->gather)
        gather_piece(product->gather, offload, card, piece,
                     x_on(card, product, pair) + product->size);
    }
  }
  if (product->gather)
    gather_finish(product->gather, offload, product->size, gpu_product_y(product, pair));
}
