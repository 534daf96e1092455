__kernel __attribute__((reqd_work_group_size(256, 1, 1)))
void rope(int heads,
          __global const float* restrict frequencies, int frequencies_len,
          __global const float* restrict x, int x_len,
          __global float* restrict out, int out_len) {
  int i = get_global_id(0);
  if (2 * i >= out_len) return;
  int pairs = frequencies_len;
  int token = i / (heads * pairs);
  float angle = (float)token * frequencies[i % pairs];
  float c = cos(angle), s = sin(angle);
  float a = x[2 * i], b = x[2 * i + 1];
  out[2 * i] = a * c - b * s;
  out[2 * i + 1] = a * s + b * c;
}
