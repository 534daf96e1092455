__kernel __attribute__((reqd_work_group_size(128, 1, 1))) __attribute__((intel_reqd_sub_group_size(32)))
void rms_norm(float epsilon,
              __global const float4* restrict x, uint x_len,
              __global const float4* restrict gain, uint gain_len,
              __global float4* restrict out, uint out_len) {
  __local float sums[4];
  uint t = get_local_id(0), lane = get_sub_group_local_id(), plane = get_sub_group_id(), cube = get_group_id(0);
  uint lines = gain_len;
  uint row = cube * lines;
  float squares = 0.0f;
  for (uint c = t; c < lines; c += 128) {
    float4 v = x[row + c];
    squares += dot(v, v);
  }
  squares = sub_group_reduce_add(squares);
  if (lane == 0) sums[plane] = squares;
  barrier(CLK_LOCAL_MEM_FENCE);
  float part = 0.0f;
  if (lane < 4) part = sums[lane];
  float scale = rsqrt(sub_group_reduce_add(part) / (float)(lines * 4) + epsilon);
  for (uint c = t; c < lines; c += 128) out[row + c] = x[row + c] * scale * gain[c];
}
