KERNEL void layer_norm(IN(float, x), IN(float, gain), IN(float, bias), OUT(float, out)) {
  __local float sums[128], squares[128];
  Index t = get_local_id(0), cols = gain_len, row = get_group_id(0) * cols;
  float sum = 0.0f, square = 0.0f;
  for (Index c = t; c < cols; c += 128) {
    float v = x[row + c];
    sum += v;
    square += v * v;
  }
  sums[t] = sum;
  squares[t] = square;
  SYNC;
  for (Index reach = 64; reach > 0; reach >>= 1) {
    if (t < reach) {
      sums[t] += sums[t + reach];
      squares[t] += squares[t + reach];
    }
    SYNC;
  }
  float mean = sums[0] / cols;
  float scale = rsqrt(squares[0] / cols - mean * mean + 0.00001f);
  for (Index c = t; c < cols; c += 128) out[row + c] = (x[row + c] - mean) * scale * gain[c] + bias[c];
}
