KERNEL void blur_rows(Index width, Index radius, IN(float, taps), IN(float, image), OUT(float, out)) {
  __local float line[192];
  Index t = get_local_id(0), first = get_group_id(0) * 128, row = get_group_id(1) * width;
  for (Index i = t; i < 128 + 2 * radius; i += 128)
    line[i] = image[row + clamp((int)(first + i) - (int)radius, 0, (int)width - 1)];
  SYNC;
  float sum = 0.0f;
  for (Index k = 0; k < 2 * radius + 1; k++) sum += taps[k] * line[t + k];
  out[row + first + t] = sum;
}
