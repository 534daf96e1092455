KERNEL void quantise_blocks(IN(float, x), OUT(float, scales), OUT(char, out)) {
  Index block = get_global_id(0);
  if (block >= scales_len) return;
  float peak = 0.0f;
  for (Index j = 0; j < 32; j++) peak = fmax(peak, fabs(x[block * 32 + j]));
  scales[block] = peak * 0.0078125f;
  float factor = peak > 1.0f ? 63.0f : 127.0f;
  for (Index j = 0; j < 32; j++) out[block * 32 + j] = (char)rint(x[block * 32 + j] * factor);
}
