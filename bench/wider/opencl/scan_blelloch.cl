__kernel __attribute__((reqd_work_group_size(256, 1, 1)))
void scan_blelloch(__global const uint* restrict x, uint x_len,
                   __global uint* restrict out, uint out_len,
                   __global uint* restrict totals, uint totals_len) {
  __local uint tree[512];
  uint t = get_local_id(0), cube = get_group_id(0);
  uint base = cube * 512;
  tree[t] = x[base + t];
  tree[t + 256] = x[base + t + 256];
  uint gap = 1;
  while (gap < 512) {
    barrier(CLK_LOCAL_MEM_FENCE);
    uint right = (t + 1) * 2 * gap - 1;
    if (right < 512) tree[right] += tree[right - gap];
    gap *= 2;
  }
  if (t == 0) {
    totals[cube] = tree[511];
    tree[511] = 0;
  }
  while (gap > 1) {
    gap /= 2;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint right = (t + 1) * 2 * gap - 1;
    if (right < 512) {
      uint left = tree[right - gap];
      tree[right - gap] = tree[right];
      tree[right] += left;
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  out[base + t] = tree[t];
  out[base + t + 256] = tree[t + 256];
}
