__kernel __attribute__((reqd_work_group_size(128, 1, 1))) __attribute__((intel_reqd_sub_group_size(32)))
void argmax_plane(uint cols,
                  __global const float* restrict x, uint x_len,
                  __global uint* restrict out, uint out_len) {
  uint lane = get_sub_group_local_id(), plane = get_sub_group_id(), cube = get_group_id(0);
  uint row = cube * 4 + plane;
  float peak = -INFINITY;
  uint place = 0;
  for (uint c = lane; c < cols; c += 32) {
    float v = x[row * cols + c];
    if (v > peak) {
      peak = v;
      place = c;
    }
  }
  for (uint offset = 16; offset > 0; offset /= 2) {
    float other_peak = sub_group_shuffle_xor(peak, offset);
    uint other_place = sub_group_shuffle_xor(place, offset);
    if (other_peak > peak || (other_peak == peak && other_place < place)) {
      peak = other_peak;
      place = other_place;
    }
  }
  if (lane == 0) out[row] = place;
}
