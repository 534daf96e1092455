__kernel __attribute__((reqd_work_group_size(256, 1, 1)))
void cheapest_path(int cols, int rows,
                   __global const int* restrict cost, int cost_len,
                   __global const int* restrict start, int start_len,
                   __global int* restrict out, int out_len) {
  __local int best[256];
  int t = get_local_id(0), cube = get_group_id(0);
  int col = (int)(cube * (256 - 2 * rows) + t) - (int)rows;
  bool inside = col >= 0 && col < (int)cols;
  int total = INT_MAX;
  if (inside) total = start[col];
  for (int row = 0; row < rows; row++) {
    best[t] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (inside && t > row && t < 255 - row)
      total = min(min(best[t - 1], best[t + 1]), total) + cost[row * cols + col];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (inside && t >= rows && t < 256 - rows) out[col] = total;
}
