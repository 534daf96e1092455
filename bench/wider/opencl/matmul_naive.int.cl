__kernel __attribute__((reqd_work_group_size(8, 8, 1)))
void matmul_naive(int m, int n, int k,
                  __global const float* restrict a, int a_len,
                  __global const float* restrict b, int b_len,
                  __global float* restrict out, int out_len) {
  int col = get_global_id(0), row = get_global_id(1);
  if (row < m && col < n) {
    float sum = 0.0f;
    for (int i = 0; i < k; i++) sum += a[row * k + i] * b[i * n + col];
    out[row * n + col] = sum;
  }
}
