__kernel __attribute__((reqd_work_group_size(256, 1, 1)))
void embedding_f16(uint width, float scale,
                   __global const uint* restrict tokens, uint tokens_len,
                   __global const half* restrict table, uint table_len,
                   __global float* restrict out, uint out_len) {
  uint i = get_global_id(0);
  if (i < out_len) {
    uint token = tokens[i / width];
    out[i] = vload_half(token * width + i % width, table) * scale;
  }
}
