KERNEL void matmul_i8(Index n, Index lines, IN(char4, a), IN(char4, b), OUT(int, out)) {
  Index col = get_global_id(0), row = get_global_id(1);
  int sum = 0;
  for (Index k = 0; k < lines; k++) {
    int4 terms = convert_int4(a[row * lines + k]) * convert_int4(b[col * lines + k]);
    sum += terms.x + terms.y + terms.z + terms.w;
  }
  out[row * n + col] = sum;
}
