__kernel __attribute__((reqd_work_group_size(256, 1, 1)))
void max_pool(int height, int width, int window, int stride, int pad,
              __global const float* restrict x, int x_len,
              __global float* restrict out, int out_len) {
  int i = get_global_id(0);
  if (i >= out_len) return;
  int out_height = (height + 2 * pad - window) / stride + 1;
  int out_width = (width + 2 * pad - window) / stride + 1;
  int ox = i % out_width;
  int oy = i / out_width % out_height;
  int image = i / (out_width * out_height);
  float peak = -INFINITY;
  for (int ky = 0; ky < window; ky++) {
    int py = oy * stride + ky;
    if (py < pad || py >= height + pad) continue;
    for (int kx = 0; kx < window; kx++) {
      int px = ox * stride + kx;
      if (px >= pad && px < width + pad) peak = fmax(peak, x[(image * height + py - pad) * width + px - pad]);
    }
  }
  out[i] = peak;
}
