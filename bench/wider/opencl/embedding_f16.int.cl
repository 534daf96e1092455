__kernel __attribute__((reqd_work_group_size(256, 1, 1)))
void embedding_f16(int width, float scale,
                   __global const int* restrict tokens, int tokens_len,
                   __global const half* restrict table, int table_len,
                   __global float* restrict out, int out_len) {
  int i = get_global_id(0);
  if (i < out_len) {
    int token = tokens[i / width];
    out[i] = vload_half(token * width + i % width, table) * scale;
  }
}
