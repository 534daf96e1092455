KERNEL void life(Index n, IN(uint, cells), OUT(uint, out)) {
  Index x = get_global_id(0), y = get_global_id(1);
  uint around = 0;
  for (Index dy = 0; dy < 3; dy++)
    for (Index dx = 0; dx < 3; dx++) around += cells[(y + n + dy - 1) % n * n + (x + n + dx - 1) % n];
  uint alive = cells[y * n + x];
  out[y * n + x] = around == 3 || (around == 4 && alive == 1);
}
