KERNEL void frontier(uint level, IN(Index, starts), IN(Index, edges), IN(uint, levels), OUT(uint, out)) {
  Index node = get_global_id(0);
  if (node < levels_len && levels[node] == level)
    for (Index e = starts[node]; e < starts[node + 1]; e++)
      if (levels[edges[e]] > level) out[edges[e]] = 1;
}
