KERNEL void mri_sum(IN(float4, samples), IN(float, x), IN(float, y), IN(float, z), OUT(float, re), OUT(float, im)) {
  Index i = get_global_id(0);
  float real = 0.0f, imag = 0.0f;
  for (Index s = 0; s < samples_len; s++) {
    float4 sample = samples[s];
    float angle = 6.2831853f * fma(sample.x, x[i], fma(sample.y, y[i], sample.z * z[i]));
    real = fma(sample.w, cos(angle), real);
    imag = fma(sample.w, sin(angle), imag);
  }
  re[i] = real;
  im[i] = imag;
}
