__kernel __attribute__((reqd_work_group_size(256, 1, 1)))
void max_pool(uint height, uint width, uint window, uint stride, uint pad,
              __global const float* restrict x, uint x_len,
              __global float* restrict out, uint out_len) {
  uint i = get_global_id(0);
  if (i >= out_len) return;
  uint out_height = (height + 2 * pad - window) / stride + 1;
  uint out_width = (width + 2 * pad - window) / stride + 1;
  uint ox = i % out_width;
  uint oy = i / out_width % out_height;
  uint image = i / (out_width * out_height);
  float peak = -INFINITY;
  for (uint ky = 0; ky < window; ky++) {
    uint py = oy * stride + ky;
    if (py < pad || py >= height + pad) continue;
    for (uint kx = 0; kx < window; kx++) {
      uint px = ox * stride + kx;
      if (px >= pad && px < width + pad) peak = fmax(peak, x[(image * height + py - pad) * width + px - pad]);
    }
  }
  out[i] = peak;
}
