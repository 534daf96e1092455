__kernel __attribute__((reqd_work_group_size(256, 1, 1)))
void binary_search(__global const float* restrict keys, uint keys_len,
                   __global const float* restrict queries, uint queries_len,
                   __global uint* restrict out, uint out_len) {
  uint i = get_global_id(0);
  if (i < queries_len) {
    float query = queries[i];
    uint low = 0, high = keys_len;
    while (low < high) {
      uint middle = (low + high) / 2;
      if (keys[middle] < query) low = middle + 1;
      else high = middle;
    }
    out[i] = low;
  }
}
