KERNEL void align_tiles(int penalty, IN(int, similarity), OUT(int, out)) {
  __local int score[17 * 17];
  Index t = get_local_id(0), base = get_group_id(0) * 256;
  score[t + 1] = score[(t + 1) * 17] = -penalty * (int)(t + 1);
  if (t == 0) score[0] = 0;
  SYNC;
  for (Index diagonal = 0; diagonal < 31; diagonal++) {
    if (t <= diagonal && diagonal - t < 16) {
      Index row = diagonal - t, at = (row + 1) * 17 + t + 1;
      int matched = score[at - 18] + similarity[base + row * 16 + t];
      score[at] = max(matched, max(score[at - 1], score[at - 17]) - penalty);
    }
    SYNC;
  }
  for (Index row = 0; row < 16; row++) out[base + row * 16 + t] = score[(row + 1) * 17 + t + 1];
}
