__kernel __attribute__((reqd_work_group_size(16, 16, 1)))
void heat_tile(int width, int height, float rate,
               __global const float* restrict power, int power_len,
               __global const float* restrict temp, int temp_len,
               __global float* restrict out, int out_len) {
  __local float tile[18 * 18];
  int x = get_global_id(0), y = get_global_id(1);
  int tx = get_local_id(0), ty = get_local_id(1);
  int i = y * width + x;
  int t = (ty + 1) * 18 + tx + 1;
  tile[t] = temp[i];
  if (tx == 0) tile[t - 1] = temp[x > 0 ? i - 1 : i];
  if (tx == 15) tile[t + 1] = temp[x + 1 < width ? i + 1 : i];
  if (ty == 0) tile[t - 18] = temp[y > 0 ? i - width : i];
  if (ty == 15) tile[t + 18] = temp[y + 1 < height ? i + width : i];
  barrier(CLK_LOCAL_MEM_FENCE);
  float centre = tile[t];
  float flow = tile[t - 1] + tile[t + 1] + tile[t - 18] + tile[t + 18] - 4.0f * centre;
  out[i] = centre + rate * (power[i] + flow + 0.01f * (80.0f - centre));
}
