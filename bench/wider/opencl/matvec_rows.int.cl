__kernel __attribute__((reqd_work_group_size(128, 1, 1)))
void matvec_rows(__global const float* restrict a, int a_len,
                 __global const float* restrict x, int x_len,
                 __global float* restrict out, int out_len) {
  int row = get_global_id(0);
  int cols = x_len;
  if (row < out_len) {
    float sum = 0.0f;
    for (int c = 0; c < cols; c++) sum += a[row * cols + c] * x[c];
    out[row] = sum;
  }
}
