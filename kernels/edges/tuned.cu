#include "classify.cuh"
#include "runs.cuh"

// One thread for each word and each of four neighbours: unite the runs of the two that touch.
extern "C" __global__ void join(const unsigned* __restrict__ weak, int* parent, int across,
                                int words) {
  int word = blockIdx.x * blockDim.x + threadIdx.x;
  int side = blockIdx.y;  // 0 above, 1 left, 2 above left, 3 above right
  int dx = side == 0 ? 0 : side == 3 ? 1 : -1, column = word % across + dx;
  int other = word + dx - (side == 1 ? 0 : across);
  if (word >= words || other < 0 || column < 0 || column >= across) return;
  unsigned mine = weak[word], theirs = weak[other];
  for_each_run(mine, [&](unsigned run) {
    // The bits of the other word that this run would touch.
    unsigned reach = dx < 0 ? run << 31 : dx > 0 ? run >> 31 : run << 1 | run | run >> 1;
    for_each_run(theirs & reach, [&](unsigned part) {
      unite(parent, node_of(word, words, mine, run), node_of(other, words, theirs, part));
    });
  });
}

// One thread for each word: keep the runs whose root is STRONG, and write a byte for each bit.
extern "C" __global__ void paint(const unsigned* __restrict__ weak, int* parent, uint4* edges,
                                 int words) {
  int word = blockIdx.x * blockDim.x + threadIdx.x;
  if (word >= words) return;
  unsigned kept = 0;
  for_each_run(weak[word], [&](unsigned run) {
    if (root_of(parent, node_of(word, words, weak[word], run)) == STRONG) kept |= run;
  });
  // The product holds four copies of four bits, placed so that the mask leaves one in each
  // byte.
  auto bytes = [&](int first) { return (kept >> first & 15) * 0x00204081 & 0x01010101; };
  edges[2 * word] = make_uint4(bytes(0), bytes(4), bytes(8), bytes(12));
  edges[2 * word + 1] = make_uint4(bytes(16), bytes(20), bytes(24), bytes(28));
}
