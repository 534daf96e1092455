__kernel __attribute__((reqd_work_group_size(256, 1, 1)))
void binary_search(__global const float* restrict keys, int keys_len,
                   __global const float* restrict queries, int queries_len,
                   __global uint* restrict out, int out_len) {
  int i = get_global_id(0);
  if (i < queries_len) {
    float query = queries[i];
    int low = 0, high = keys_len;
    while (low < high) {
      int middle = (low + high) / 2;
      if (keys[middle] < query) low = middle + 1;
      else high = middle;
    }
    out[i] = low;
  }
}
