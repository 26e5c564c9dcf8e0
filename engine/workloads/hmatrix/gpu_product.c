#include "engine/workloads/hmatrix/gpu_product.h"

#include "engine/workloads/hmatrix/layout.h"

#include <stdlib.h>

static void pad(Offload *offload, const GpuProduct *product) {
  if (product->batches.unpadded)
    offload->cuda->pad(offload->device, &product->unpadded, product->all.gemvs,
                       (void *)product->all.matrices);
}

static int64_t start_of(const HMatrix *matrix, int64_t leaf) {
  return leaf < matrix->leaf_count ? matrix->leaves[leaf].start : matrix->facts.bytes;
}

static bool prepare_card(Lab *lab, Offload *offload, Region *stored, GpuProduct *product) {
  Range leaves = layout_leaves_in(lab_matrix(lab),
                                  offload_part(offload, lab_matrix(lab)->facts.bytes, 1)),
        bytes = {start_of(lab_matrix(lab), leaves.begin), start_of(lab_matrix(lab), leaves.end)};
  const Type type = lab->plan->type;
  const Batches *batches = &product->batches;
  product->plan = matrix_plan(lab->plan)->batches;
  product->batches = batches_make(lab_matrix(lab), leaves, &product->plan);
  product->size = lab_matrix(lab)->mesh->count;
  // cuBLAS adds without atomics, so each of its streams needs a y of its own.
  product->stride =
      batches->vectors +
      (product->plan.batching == BATCH_SINGLE ? product->plan.streams * product->size : 0);
  offload->facts.wasted = batches->wasted;
  offload->facts.launches = batches->count;

  int64_t list_bytes = batches->gemv_count * (int64_t)sizeof(Gemv),
          vector_bytes = 2 * product->stride * (int64_t)sizeof(double);
  double needed = (double)(range_length(bytes) + 2 * list_bytes + vector_bytes);
  if (!offload_has_room(offload, needed, &lab->error)) return false;
  if (!offload_has_room(offload, needed + (double)batches->padded_numbers * type_bytes(type),
                        &lab->error))
    return fail(&lab->error, "%s; %s of the padded matrix is zeros, so try a smaller --batch-count",
                text("%s", lab->error.text).s, percent_text(batches->wasted).s);
  product->all =
      (Gemvs){type, offload_array(offload, stored, bytes, SENT), .count = batches->gemv_count};
  product->all.vectors = offload_allocate(offload, NULL, vector_bytes);
  product->all.gemvs = offload_allocate(offload, batches->gemvs, list_bytes);
  if (batches->unpadded) {
    product->unpadded = product->all;
    product->unpadded.gemvs = offload_allocate(offload, batches->unpadded, list_bytes);
    product->all.matrices =
        offload_allocate(offload, NULL, batches->padded_numbers * type_bytes(type));
  }
  pad(offload, product);
  return offload_sound(offload, &lab->error);
}

bool gpu_product_prepare(Lab *lab, Region *stored, Exchange *exchange, GpuProduct *product) {
  int64_t bytes = lab_matrix(lab)->mesh->count * (int64_t)sizeof(double);
  product->exchange = exchange;
  if (exchange) product->host_y = allocate(bytes, 1);
  if (lab->offload->next)
    product->parts = offload_allocate(lab->offload, NULL, lab->offload->count * bytes);
  EACH_CARD (card, lab->offload) {
    if (!prepare_card(lab, card, stored, product)) return false;
    if (card->next) product = product->next = allocate(1, sizeof *product);
  }
  return true;
}

void gpu_product_release(GpuProduct *product) {
  if (product->next) gpu_product_release(product->next);
  batches_free(&product->batches);
  free(product->next);
  free(product->host_y);
}

void gpu_product_begin_step(Offload *offload, const GpuProduct *product) {
  for (; offload && offload->plan.mode == GPU_COPY;
       offload = offload->next, product = product->next)
    pad(offload, product);
}

static void queue_single(Offload *offload, const GpuProduct *product, const Gemvs *list,
                         Gemv gemv) {
  if (!gemv.transposed) gemv.out += product->batches.vectors + (list->stream - 1) * product->size;
  offload->cuda->gemv_single(offload->device, list, &gemv);
}

// All are done before anything that is queued later.
static void queue_batches(Offload *offload, const GpuProduct *product, int pair, Range batches) {
  const Cuda *cuda = offload->cuda;
  Device *device = offload->device;
  cuda->fork(device, product->plan.streams);
  for (int64_t i = batches.begin; i < batches.end && !*offload->cancel; i++) {
    const Batch *batch = &product->batches.list[i];
    Gemvs list = {product->all.type,
                  product->all.matrices,
                  gpu_product_x(product, pair),
                  product->all.gemvs + batch->gemvs.begin,
                  range_length(batch->gemvs),
                  (int)(i % product->plan.streams)};
    switch (product->plan.batching) {
    case BATCH_FUSED: cuda->gemv_tiles(device, &list); break;
    case BATCH_PLAIN: cuda->gemv_plain(device, &list); break;
    case BATCH_SINGLE: queue_single(offload, product, &list, product->batches.gemvs[i]); break;
    default: cuda->gemv_batch(device, &list, batch->rows, batch->columns);
    }
  }
  cuda->join(device, product->plan.streams);
}

static void queue_own(Offload *offload, const GpuProduct *product, int pair) {
  const Batches *batches = &product->batches;
  double *y = gpu_product_y(product, pair);
  offload->cuda->clear(offload->device, y, (product->stride - product->size) * (int64_t)sizeof *y);
  queue_batches(offload, product, pair, (Range){0, batches->first_of_u});
  queue_batches(offload, product, pair, (Range){batches->first_of_u, batches->count});
  if (product->plan.batching == BATCH_SINGLE)
    offload->cuda->add_up(offload->device, product->size, product->plan.streams,
                          gpu_product_x(product, pair) + batches->vectors, y);
}

static void add_up_cards(Offload *first, const GpuProduct *product, int pair) {
  const GpuProduct *own = product;
  for (Offload *card = first; card; card = card->next, own = own->next)
    first->cuda->fetch_from(first->device, product->parts + card->place * product->size,
                            card->device, gpu_product_y(own, pair),
                            product->size * (int64_t)sizeof(double));
  first->cuda->add_up(first->device, product->size, first->count, product->parts,
                      gpu_product_y(product, pair));
}

// MPI is not asked to reach into a device, so the parts of y go by way of the host.
static void add_up_ranks(Offload *offload, const GpuProduct *product, double *y) {
  const Cuda *cuda = offload->cuda;
  int64_t bytes = product->size * (int64_t)sizeof *y;
  cuda->wait(offload->device);
  double began = clock_now();
  cuda->copy(offload->device, product->host_y, y, bytes, TO_HOST);
  cuda->wait(offload->device);
  offload_charge(offload, ACTIVITY_FETCH, &began);
  if (!offload_sound(offload, &(Error){""})) return; // this rank is about to end the job
  exchange_parts(product->exchange, product->host_y);
  offload_charge(offload, ACTIVITY_MPI, &began);
  exchange_add_up(product->exchange, (Range){0, product->size}, product->host_y);
  offload_charge(offload, ACTIVITY_GATHER, &began);
  cuda->copy(offload->device, y, product->host_y, bytes, TO_DEVICE);
  cuda->wait(offload->device);
  offload_charge(offload, ACTIVITY_SEND, &began);
}

void gpu_product_queue(Offload *offload, const GpuProduct *product, int pair) {
  const GpuProduct *own = product->next;
  for (Offload *card = offload->next; card; card = card->next, own = own->next) {
    card->cuda->fetch_from(card->device, gpu_product_x(own, pair), offload->device,
                           gpu_product_x(product, pair), product->size * (int64_t)sizeof(double));
    queue_own(card, own, pair);
  }
  queue_own(offload, product, pair);
  if (offload->next) add_up_cards(offload, product, pair);
  if (product->exchange) add_up_ranks(offload, product, gpu_product_y(product, pair));
}
