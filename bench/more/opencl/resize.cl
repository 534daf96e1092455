KERNEL void resize(Index width, Index height, Index out_width, float ratio, IN(float, image), OUT(float, out)) {
  Index x = get_global_id(0), y = get_global_id(1);
  float fx = x * ratio, fy = y * ratio;
  Index x0 = fx, y0 = fy, x1 = min(x0 + 1, width - 1), y1 = min(y0 + 1, height - 1);
  float wx = fx - x0, wy = fy - y0;
  float upper = image[y0 * width + x0] * (1.0f - wx) + image[y0 * width + x1] * wx;
  float lower = image[y1 * width + x0] * (1.0f - wx) + image[y1 * width + x1] * wx;
  out[y * out_width + x] = upper * (1.0f - wy) + lower * wy;
}
