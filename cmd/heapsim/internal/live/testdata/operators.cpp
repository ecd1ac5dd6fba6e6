// A program that uses every form of new and delete as it should.
#include <cassert>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <string>
#include <thread>
#include <vector>

static int replaced;
#ifdef REPLACE
void *operator new(std::size_t size) {
  replaced++;
  if (void *block = std::malloc(size + 16)) return static_cast<char *>(block) + 16;
  throw std::bad_alloc();
}
void operator delete(void *block) noexcept {
  if (block) std::free(static_cast<char *>(block) - 16);
}
#endif

struct alignas(128) Wide { std::string name = std::string(100, 'x'); };

int main() {
  delete new int;
  delete[] new std::string[3];
  delete new (std::nothrow) int;
  delete[] new (std::nothrow) int[2];
#ifdef REPLACE
  assert(replaced == 4);
#endif
  Wide *wide = new Wide[2];
  assert(reinterpret_cast<std::uintptr_t>(wide) % 128 == 0);
  delete[] wide;
  delete new (std::nothrow) Wide;

  volatile std::size_t huge = SIZE_MAX / 4;
  assert(!new (std::nothrow) char[huge]);
  try {
    delete[] new char[huge];
    assert(false);
  } catch (const std::bad_alloc &) {
  }
  std::thread([] { std::vector<std::string> names(1000, std::string(50, 'x')); }).join();
}
