__kernel __attribute__((reqd_work_group_size(8, 8, 1)))
void matmul_naive(uint m, uint n, uint k,
                  __global const float* restrict a, uint a_len,
                  __global const float* restrict b, uint b_len,
                  __global float* restrict out, uint out_len) {
  uint col = get_global_id(0), row = get_global_id(1);
  if (row < m && col < n) {
    float sum = 0.0f;
    for (uint i = 0; i < k; i++) sum += a[row * k + i] * b[i * n + col];
    out[row * n + col] = sum;
  }
}
