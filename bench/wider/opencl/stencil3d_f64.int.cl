__kernel __attribute__((reqd_work_group_size(32, 4, 2)))
void stencil3d_f64(int nx, int ny, int nz, double c0, double c1,
                   __global const double* restrict u, int u_len,
                   __global double* restrict out, int out_len) {
  int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
  if (x >= nx || y >= ny || z >= nz) return;
  int slice = nx * ny;
  int i = z * slice + y * nx + x;
  if (x == 0 || x == nx - 1 || y == 0 || y == ny - 1 || z == 0 || z == nz - 1) {
    out[i] = u[i];
  } else {
    out[i] = c0 * u[i] + c1 * (u[i - 1] + u[i + 1] + u[i - nx] + u[i + nx] + u[i - slice] + u[i + slice]);
  }
}
