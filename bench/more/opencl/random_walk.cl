KERNEL void random_walk(Index steps, float drift, float vol, OUT(float, out)) {
  Index i = get_global_id(0);
  uint state = i * 2654435761u + 1;
  float level = 0.0f;
  for (Index s = 0; s < steps; s++) {
    state ^= state << 13;
    state ^= state >> 17;
    state ^= state << 5;
    float u = (float)((state >> 16) + 1) / 65537.0f, turn = (float)(state & 65535) * 0.0000958738f;
    level += drift + vol * sqrt(-2.0f * log(u)) * cos(turn);
  }
  out[i] = fmax(exp(level) - 1.0f, 0.0f);
}
