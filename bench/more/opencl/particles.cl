KERNEL void particles(float dt, IN(float, state), OUT(float, out)) {
  Index at = (Index)get_global_id(0) * 6;
  if (at >= out_len) return;
  float rise = state[at + 4] - 9.81f * dt;
  if (state[at + 1] < 0.0f) rise = 0.8f * fabs(rise);
  out[at] = fma(state[at + 3], dt, state[at]);
  out[at + 1] = fma(rise, dt, state[at + 1]);
  out[at + 2] = fma(state[at + 5], dt, state[at + 2]);
  out[at + 3] = state[at + 3];
  out[at + 4] = rise;
  out[at + 5] = state[at + 5];
}
