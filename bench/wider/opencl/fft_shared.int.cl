__kernel __attribute__((reqd_work_group_size(256, 1, 1)))
void fft_shared(__global const float2* restrict x, int x_len,
                __global float2* restrict out, int out_len) {
  __local float re[512];
  __local float im[512];
  int t = get_local_id(0), cube = get_group_id(0);
  int base = cube * 512;
  float2 a = x[base + t], b = x[base + t + 256];
  for (int span = 1; span < 512; span *= 2) {
    int k = t & (span - 1);
    float angle = -3.14159265f * (float)k / (float)span;
    float c = cos(angle), s = sin(angle);
    float turned_re = b.x * c - b.y * s;
    float turned_im = b.x * s + b.y * c;
    int j = 2 * (t - k) + k;
    re[j] = a.x + turned_re;
    im[j] = a.y + turned_im;
    re[j + span] = a.x - turned_re;
    im[j + span] = a.y - turned_im;
    barrier(CLK_LOCAL_MEM_FENCE);
    a = (float2)(re[t], im[t]);
    b = (float2)(re[t + 256], im[t + 256]);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[base + t] = a;
  out[base + t + 256] = b;
}
