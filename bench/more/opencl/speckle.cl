KERNEL void speckle(Index cols, Index rows, float noise, IN(float, image), OUT(float, out)) {
  Index i = get_global_id(0);
  if (i >= rows * cols) return;
  Index row = i / cols, col = i % cols;
  float centre = image[i];
  float north = image[(row == 0 ? row : row - 1) * cols + col] - centre;
  float south = image[min(row + 1, rows - 1) * cols + col] - centre;
  float west = image[row * cols + (col == 0 ? col : col - 1)] - centre;
  float east = image[row * cols + min(col + 1, cols - 1)] - centre;
  float gradient = (north * north + south * south + west * west + east * east) / (centre * centre);
  float curve = (north + south + west + east) / centre;
  float below = 1.0f + 0.25f * curve;
  float spread = (0.5f * gradient - 0.0625f * curve * curve) / (below * below);
  out[i] = clamp(1.0f / (1.0f + (spread - noise) / (noise * (1.0f + noise))), 0.0f, 1.0f);
}
