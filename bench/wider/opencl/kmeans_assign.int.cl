__kernel __attribute__((reqd_work_group_size(256, 1, 1)))
void kmeans_assign(int clusters, int features,
                   __global const float* restrict points, int points_len,
                   __global const float* restrict centres, int centres_len,
                   __global uint* restrict out, int out_len) {
  int p = get_global_id(0);
  int count = out_len;
  if (p < count) {
    int nearest = 0;
    float least = FLT_MAX;
    for (int c = 0; c < clusters; c++) {
      float squares = 0.0f;
      for (int f = 0; f < features; f++) {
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
