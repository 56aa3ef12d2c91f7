#include <algorithm>
#include <vector>

#include "../check.cuh"
#include "tuned.cu"

// The job as the lesson defines it, one pixel at a time.
std::vector<char> on_the_host(const std::vector<unsigned char>& image, int width, int height,
                              float low, float high) {
  const int n = width * height, weights[5] = {1, 4, 6, 4, 1};
  auto beside = [&](int i, int dx, int dy) {
    return std::clamp(i / width + dy, 0, height - 1) * width +
           std::clamp(i % width + dx, 0, width - 1);
  };
  std::vector<float> blurred(n), gradient(n);
  for (int i = 0; i < n; ++i) {
    for (int k = 0; k < 25; ++k) {
      blurred[i] +=
          weights[k % 5] * weights[k / 5] * image[beside(i, k % 5 - 2, k / 5 - 2)] / 256.f;
    }
  }
  std::vector<int> waiting;
  for (int i = 0; i < n; ++i) {
    float across = 0, down = 0;
    for (int k = -1; k <= 1; ++k) {
      across += (2 - k * k) * (blurred[beside(i, 1, k)] - blurred[beside(i, -1, k)]);
      down += (2 - k * k) * (blurred[beside(i, k, 1)] - blurred[beside(i, k, -1)]);
    }
    gradient[i] = std::abs(across) + std::abs(down);
    if (gradient[i] > high) waiting.push_back(i);
  }
  std::vector<char> edges(n);
  while (!waiting.empty()) {
    int i = waiting.back();
    waiting.pop_back();
    if (edges[i] || gradient[i] <= low) continue;
    edges[i] = 1;
    for (int k = 0; k < 9; ++k) waiting.push_back(beside(i, k % 3 - 1, k / 3 - 1));
  }
  return edges;
}

int main() {
  const int width = 333, height = 257, n = width * height;
  const int across = (width + 31) / 32, words = across * height, blocks = (words + 255) / 256;
  const int tiles = ((width - 1) / TILE_WIDTH + 1) * ((height - 1) / TILE_HEIGHT + 1);
  const float low = 120, high = 250;

  unsigned char* image;
  unsigned* weak;
  int* parent;
  uint4* edges;
  CHECK(cudaMalloc(&image, n));
  CHECK(cudaMalloc(&weak, words * sizeof(unsigned)));
  CHECK(cudaMalloc(&parent, 16 * words * sizeof(int)));
  CHECK(cudaMalloc(&edges, 2 * words * sizeof(uint4)));

  std::vector<unsigned char> noise(n);
  std::vector<char> found(n);
  unsigned seed = 7;
  bool all_agree = true;
  for (int frame = 0; frame < 3; ++frame) {
    for (auto& pixel : noise) pixel = (seed = seed * 1664525 + 1013904223) >> 24;
    CHECK(cudaMemcpy(image, noise.data(), n, cudaMemcpyHostToDevice));

    classify<<<tiles, TILE_WIDTH + 32>>>(image, weak, parent, width, height, low, high);
    join<<<dim3(blocks, 4), 256>>>(weak, parent, across, words);
    paint<<<blocks, 256>>>(weak, parent, edges, words);
    CHECK(cudaGetLastError());

    // A 2D copy leaves each row's padding behind.
    CHECK(cudaMemcpy2D(found.data(), width, edges, 32 * across, width, height,
                       cudaMemcpyDeviceToHost));
    bool agrees = found == on_the_host(noise, width, height, low, high);
    std::printf("frame %d: %td edge pixels, %s the host's\n", frame,
                std::count(found.begin(), found.end(), 1), agrees ? "equal to" : "NOT");
    all_agree &= agrees;
  }

  for (void* buffer : std::vector<void*>{image, weak, parent, edges}) CHECK(cudaFree(buffer));
  return all_agree ? EXIT_SUCCESS : EXIT_FAILURE;
}
