__kernel __attribute__((reqd_work_group_size(256, 1, 1)))
void kmeans_assign(uint clusters, uint features,
                   __global const float* restrict points, uint points_len,
                   __global const float* restrict centres, uint centres_len,
                   __global uint* restrict out, uint out_len) {
  uint p = get_global_id(0);
  uint count = out_len;
  if (p < count) {
    uint nearest = 0;
    float least = FLT_MAX;
    for (uint c = 0; c < clusters; c++) {
      float squares = 0.0f;
      for (uint f = 0; f < features; f++) {
        float d = points[f * count + p] - centres[c * features + f];
        squares = fma(d, d, squares);
      }
      if (squares < least) {
        least = squares;
        nearest = c;
      }
    }
    out[p] = nearest;
  }
}
