/* Calls on the simulated heap that do not wait for heapsim.
 *
 * A wait costs from half a microsecond to, on one core, seven. So a small block
 * is freed by posting a message, and a busy program is given a stock of chunks
 * to allocate from in the same way. heapsim hears of each call later. By then
 * the program may have made its mistake, so the patterns that will show it are
 * written here, at once. */

#include "interposer.h"

bool free_quickly(struct hold *hold, struct message *call, void *block, size_t size) {
  if (!(channel->options & QUICK_FREES) || size > QUICK_FREE_BYTES) return false;
  memset(block, FREED_BYTE, size);
  call->kind = FILLED_FREE;
  call->size = size;
  post(hold, call, 0, 0);
  return true;
}

void *allocate_quickly(struct hold *hold, const struct message *call, size_t size) {
  bool is_plain = call->kind == MALLOC || (call->kind == REALLOC && !call->argument) ||
                  (call->kind == CALLOC && call->argument <= STOCK_BYTES && call->size <= STOCK_BYTES);
  if (!is_plain || size > STOCK_BYTES || hold->nested) return 0;
  struct shelf *shelf = &channel->shelves[(size + STOCK_STEP - 1) / STOCK_STEP];
  uint64_t left = __atomic_load_n(&shelf->left, __ATOMIC_RELAXED);
  if (left == 0) return 0;

  char *block = arena.base + shelf->addresses[left - 1];
  shelf->left = left - 1;
  if (left > 1) __builtin_prefetch(arena.base + shelf->addresses[left - 2], 1);
  note_block(block, size);
  if (call->kind == CALLOC) memset(block, 0, size);
  memset(block + size, GUARD_BYTE, channel->guard);
  post(hold, &(struct message){FROM_STOCK, call->family, 0, call->stack, call->kind, size, (uintptr_t)block}, 0, 0);
  return block;
}
