// Four threads each lose a node and a vector, with its elements.
#include <iostream>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace shop {
struct Node { char name[40]; };
void *volatile sink;

void work() {
  std::map<int, std::string> names;
  for (int i = 0; i < 500; i++) names[i] = std::string(i, 'x');
  sink = new Node;  // node
  auto *numbers = new std::vector<int>;  // vector
  numbers->resize(100);  // elements
  sink = numbers;
}
}

int main() {
  std::vector<std::thread> threads;
  for (int i = 0; i < 4; i++) threads.emplace_back(shop::work);
  for (auto &thread : threads) thread.join();
  std::cout << "done" << std::endl;
}
