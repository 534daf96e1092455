KERNEL void dct8x8(Index width, IN(float, basis), IN(float, image), OUT(float, out)) {
  __local float block[64], rows[64];
  Index x = get_local_id(0), y = get_local_id(1), i = (Index)get_global_id(1) * width + (Index)get_global_id(0);
  block[y * 8 + x] = image[i];
  SYNC;
  float sum = 0.0f;
  for (Index k = 0; k < 8; k++) sum += block[y * 8 + k] * basis[x * 8 + k];
  rows[y * 8 + x] = sum;
  SYNC;
  sum = 0.0f;
  for (Index k = 0; k < 8; k++) sum += rows[k * 8 + x] * basis[y * 8 + k];
  out[i] = sum;
}
