__kernel __attribute__((reqd_work_group_size(128, 1, 1))) __attribute__((intel_reqd_sub_group_size(32)))
void matvec_q4(__global const uint* restrict weights, uint weights_len,
               __global const half* restrict scales, uint scales_len,
               __global const float* restrict x, uint x_len,
               __global float* restrict out, uint out_len) {
  uint lane = get_sub_group_local_id(), plane = get_sub_group_id(), cube = get_group_id(0);
  uint row = cube * 4 + plane;
  uint words = x_len / 8;
  float sum = 0.0f;
  for (uint w = lane; w < words; w += 32) {
    uint i = row * words + w;
    uint packed = weights[i];
    float part = 0.0f;
    #pragma unroll
    for (uint j = 0; j < 8; j++) {
      int q = (int)((packed >> (4 * j)) & 15) - 8;
      part += (float)q * x[w * 8 + j];
    }
    sum += part * vload_half(i / 4, scales);
  }
  float total = sub_group_reduce_add(sum);
  if (lane == 0) out[row] = total;
}
