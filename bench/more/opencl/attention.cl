KERNEL void attention(Index tokens, IN(float, q), IN(float, k), IN(float, v), OUT(float, out)) {
  __local float keys[1024], values[1024];
  float query[32], acc[32];
  Index head = get_group_id(1) * tokens * 32, mine = head + (Index)get_global_id(0) * 32;
  for (Index d = 0; d < 32; d++) {
    query[d] = q[mine + d];
    acc[d] = 0.0f;
  }
  float peak = -3.0e38f, total = 0.0f;
  for (Index first = 0; first < tokens; first += 32) {
    for (Index i = get_local_id(0); i < 1024; i += 64) {
      keys[i] = k[head + first * 32 + i];
      values[i] = v[head + first * 32 + i];
    }
    SYNC;
    for (Index j = 0; j < 32; j++) {
      float score = 0.0f;
      for (Index d = 0; d < 32; d++) score = fma(query[d], keys[j * 32 + d], score);
      float higher = fmax(peak, score), fade = exp(peak - higher), weight = exp(score - higher);
      total = fma(total, fade, weight);
      for (Index d = 0; d < 32; d++) acc[d] = fma(acc[d], fade, weight * values[j * 32 + d]);
      peak = higher;
    }
    SYNC;
  }
  for (Index d = 0; d < 32; d++) out[mine + d] = acc[d] / total;
}
