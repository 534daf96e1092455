__kernel __attribute__((reqd_work_group_size(256, 1, 1)))
void rope(uint heads,
          __global const float* restrict frequencies, uint frequencies_len,
          __global const float* restrict x, uint x_len,
          __global float* restrict out, uint out_len) {
  uint i = get_global_id(0);
  if (2 * i >= out_len) return;
  uint pairs = frequencies_len;
  uint token = i / (heads * pairs);
  float angle = (float)token * frequencies[i % pairs];
  float c = cos(angle), s = sin(angle);
  float a = x[2 * i], b = x[2 * i + 1];
  out[2 * i] = a * c - b * s;
  out[2 * i + 1] = a * s + b * c;
}
