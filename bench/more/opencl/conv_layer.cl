KERNEL void conv_layer(int size, int channels, IN(float, weights), IN(float, x), OUT(float, out)) {
  int ox = get_global_id(0), oy = get_global_id(1), filter = get_group_id(2);
  if (ox >= size || oy >= size) return;
  float sum = 0.0f;
  for (int c = 0; c < channels; c++)
    for (int ky = 0; ky < 3; ky++)
      for (int kx = 0; kx < 3; kx++) {
        int ix = ox + kx - 1, iy = oy + ky - 1;
        if (ix >= 0 && ix < size && iy >= 0 && iy < size)
          sum = fma(weights[(filter * channels + c) * 9 + ky * 3 + kx], x[(c * size + iy) * size + ix], sum);
      }
  out[(filter * size + oy) * size + ox] = fmax(sum, 0.0f);
}
