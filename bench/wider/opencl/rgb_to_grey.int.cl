__kernel __attribute__((reqd_work_group_size(10, 10, 1)))
void rgb_to_grey(int width, int height,
                 __global const uchar* restrict rgb, int rgb_len,
                 __global uchar* restrict out, int out_len) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x < width && y < height) {
    int i = y * width + x;
    uint r = rgb[3 * i], g = rgb[3 * i + 1], b = rgb[3 * i + 2];
    out[i] = (uchar)((77 * r + 150 * g + 29 * b + 128) >> 8);
  }
}
