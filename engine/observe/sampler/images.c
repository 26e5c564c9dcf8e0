#include "engine/observe/sampler/images.h"

#include <string.h>

bool images_add(Images *images, Image image) {
  if (images_code(images, image.begin) == image.binary->base) return false;
  // On aarch64, the kernel puts the vDSO into the gap between the code and the data of ld.so.
  for (Image *other = images->list; other < images->list + images->count; other++)
    if (other->begin < image.begin && image.end <= other->end &&
        !strcmp(image.binary->path, "[vdso]"))
      other->end = image.begin;
  int kept = 0;
  for (const Image *other = images->list; other < images->list + images->count; other++)
    if (other->end <= image.begin || other->begin >= image.end) images->list[kept++] = *other;
  images->count = kept + 1;
  images->list = reallocate(images->list, images->count, sizeof image);
  for (; kept && images->list[kept - 1].begin > image.begin; kept--)
    images->list[kept] = images->list[kept - 1];
  images->list[kept] = image;
  return true;
}

Code images_code(const Images *images, uint64_t address) {
  for (int low = 0, high = images->count; low < high;) {
    int middle = (low + high) / 2;
    const Image *image = &images->list[middle];
    if (address < image->begin)
      high = middle;
    else if (address >= image->end)
      low = middle + 1;
    else
      return image->binary->base + (address - image->begin);
  }
  return 0;
}
