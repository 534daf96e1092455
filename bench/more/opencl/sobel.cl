KERNEL void sobel(Index width, Index height, IN(uchar, image), OUT(uchar, out)) {
  Index x = get_global_id(0), y = get_global_id(1);
  if (x >= width || y >= height) return;
  Index i = y * width + x;
  int strength = 0;
  if (x > 0 && y > 0 && x < width - 1 && y < height - 1) {
    int nw = image[i - width - 1], ne = image[i - width + 1], sw = image[i + width - 1], se = image[i + width + 1];
    int gx = ne + 2 * image[i + 1] + se - nw - 2 * image[i - 1] - sw;
    int gy = sw + 2 * image[i + width] + se - nw - 2 * image[i - width] - ne;
    strength = min(abs(gx) + abs(gy), 255u);
  }
  out[i] = strength;
}
