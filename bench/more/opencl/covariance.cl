KERNEL void covariance(Index cols, Index rows, IN(float, data), OUT(float, out)) {
  Index j = get_global_id(0), i = get_global_id(1);
  if (i >= cols || j >= cols || j < i) return;
  float sum = 0.0f;
  for (Index r = 0; r < rows; r++) sum += data[r * cols + i] * data[r * cols + j];
  out[i * cols + j] = out[j * cols + i] = sum;
}
