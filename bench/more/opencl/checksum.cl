KERNEL void checksum(IN(uint, table), IN(uint, words), OUT(uint, out)) {
  Index record = get_global_id(0);
  uint sum = 0xFFFFFFFF;
  for (Index w = 0; w < 16; w++) {
    sum ^= words[record * 16 + w];
    for (Index byte = 0; byte < 4; byte++) sum = table[sum & 255] ^ (sum >> 8);
  }
  out[record] = sum;
}
