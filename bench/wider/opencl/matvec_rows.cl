__kernel __attribute__((reqd_work_group_size(128, 1, 1)))
void matvec_rows(__global const float* restrict a, uint a_len,
                 __global const float* restrict x, uint x_len,
                 __global float* restrict out, uint out_len) {
  uint row = get_global_id(0);
  uint cols = x_len;
  if (row < out_len) {
    float sum = 0.0f;
    for (uint c = 0; c < cols; c++) sum += a[row * cols + c] * x[c];
    out[row] = sum;
  }
}
