// Four threads each fill maps of strings: deep stacks, and calls that interleave.
#include <map>
#include <string>
#include <thread>
#include <vector>

static void index_words() {
  for (int round = 0; round < 10; round++) {
    std::map<std::string, std::vector<int>> places;
    for (int i = 0; i < 20000; i++) places["a word too long to fit in place " + std::to_string(i * 7919 % 5003)].push_back(i);
  }
}

int main() {
  std::vector<std::thread> threads;
  for (int i = 0; i < 4; i++) threads.emplace_back(index_words);
  for (auto &thread : threads) thread.join();
}
