KERNEL void tiny(IN(float, x), OUT(float, out)) {
  Index i = get_global_id(0);
  if (i < out_len) out[i] = x[i] * 2.0f + 1.0f;
}
