/* Calls on the simulated heap that do not wait for heapsim.
 *
 * A wait costs from half a microsecond to, on one core, seven. So a small block
 * is freed by posting a message, and a busy program is given a stock of chunks
 * to allocate from in the same way. heapsim hears of each call later. By then
 * the program may have made its mistake, so the patterns that will show it are
 * written here, at once. */

#include "interposer.h"

/* A block with a damaged guard must reach heapsim as it is. Its bytes show
 * whether it was overrun itself, or lay in the path of another block's overrun. */
static bool may_fill(const unsigned char *block, size_t size) {
  if (size > QUICK_FREE_BYTES) return false;
  for (const unsigned char *guard = block + size, *end = guard + channel->guard; guard < end; guard++)
    if (*guard != GUARD_BYTE) return false;
  return true;
}

bool free_quickly(struct hold *hold, struct message *call, void *block, size_t size) {
  if (!channel->quick_frees || !may_fill(block, size)) return false;
  memset(block, FREED_BYTE, size);
  call->kind = FILLED_FREE;
  call->size = size;
  post(hold, call, 0, 0);
  return true;
}

static char *take_from_stock(size_t size) {
  struct shelf *shelf = &channel->shelves[(size + STOCK_STEP - 1) / STOCK_STEP];
  uint64_t left = __atomic_load_n(&shelf->left, __ATOMIC_RELAXED);
  if (left == 0) return 0;
  char *block = arena.base + shelf->addresses[left - 1];
  shelf->left = left - 1;
  if (left > 1) __builtin_prefetch(arena.base + shelf->addresses[left - 2], 1);
  note_block(block, size);
  memset(block + size, GUARD_BYTE, channel->guard);
  return block;
}

static void *move_quickly(struct hold *hold, const struct message *call, void *old, size_t size) {
  size_t old_size;
  char *block = size && find_block(old, &old_size) && may_fill(old, old_size) ? take_from_stock(size) : 0;
  if (!block) return 0;
  memcpy(block, old, size < old_size ? size : old_size);
  memset(old, FREED_BYTE, old_size);
  forget_block(old);
  post(hold, &(struct message){MOVED, 0, 0, call->stack, call->argument, (uint64_t)old_size << 32 | size, (uintptr_t)block}, 0, 0);
  return block;
}

void *allocate_quickly(struct hold *hold, const struct message *call, size_t size) {
  bool may_overflow = call->kind == CALLOC && (call->argument > STOCK_BYTES || call->size > STOCK_BYTES);
  if (size > STOCK_BYTES || may_overflow || call->kind == MEMALIGN || hold->nested) return 0;
  if (call->kind == REALLOC && call->argument) return move_quickly(hold, call, (void *)(uintptr_t)call->argument, size);
  char *block = take_from_stock(size);
  if (!block) return 0;
  if (call->kind == CALLOC) memset(block, 0, size);
  post(hold, &(struct message){FROM_STOCK, call->family, 0, call->stack, call->kind, size, (uintptr_t)block}, 0, 0);
  return block;
}
