/* A poor allocator with room for a fault: one list of freed blocks, which are
 * never split or merged. The file that includes this supplies grow(). */

enum { NONE, MISALIGNED, OVERLAP, OUTSIDE, WRITE, SHORT_COPY, EARLY_FREE, REFUSE, LEAK, CRASH, RECURSE, ASSERT, EXIT, LOOP, BAD_COUNT };

struct block {
  unsigned long long size;
  struct block *next; /* the first word of the payload */
};

static struct block *freed, *latest;
static int freed_count;

static struct block *block_of(void *payload) { return (struct block *)((char *)payload - 8); }

static int depth_of(struct block *b) { return b ? depth_of(b) + 1 : 0; /* RECURSE */ }

static struct block *reuse(size_t size) {
  for (struct block **link = &freed, *b; (b = *link); link = FAULT == LOOP && size > 200 ? link : &b->next) { /* LOOP */
    if (FAULT == CRASH && size > 200 && b->next->size == 1) continue; /* CRASH */
    if (FAULT == RECURSE && size > 200) freed_count += depth_of(b);
    if (b->size < size) continue;
    *link = b->next;
    if (FAULT != BAD_COUNT || size < 200) freed_count--;
    return b;
  }
  return NULL;
}

static void *allocate(size_t size) {
  size = (size + 7 + !size) & ~7;
  struct block *b = reuse(size);
  assert(FAULT != ASSERT || !b || size < 200); /* ASSERT */
  if (b && size >= 200) {
    if (FAULT == EXIT) printf("giving up at %d\n", 200), exit(3); /* EXIT */
    if (FAULT == MISALIGNED) return (char *)b + 12;
    if (FAULT == OUTSIDE) return (char *)b + (1 << 30);
    if (FAULT == REFUSE) return NULL;
  }
  if (FAULT == OVERLAP && size > 200 && latest && latest->size >= size) return (char *)latest + 8;
  if (!b && (b = grow(8 + size))) b->size = size;
  latest = b;
  return b ? (char *)b + 8 : NULL;
}

static void release(void *payload) {
  if (!payload || FAULT == LEAK) return;
  struct block *b = block_of(payload);
  if (FAULT == WRITE && b->size > 200) ((char *)payload)[b->size + 8] = 0; /* WRITE */
  latest = NULL;
  b->next = freed; /* EARLY_FREE */
  freed = b;
  freed_count++;
}

static void *resize(void *old, size_t size) {
  size_t kept = !old ? 0 : block_of(old)->size < size ? block_of(old)->size : size;
  latest = NULL;
  void *new = allocate(size);
  if (!new) return NULL;
  bool is_early = FAULT == EARLY_FREE && kept > 200;
  if (is_early) release(old);
  if (old) memcpy(new, old, FAULT == SHORT_COPY && kept > 200 ? 200 : kept);
  if (!is_early) release(old);
  return new;
}

static bool is_sound(void) {
  int count = 0;
  for (struct block *b = freed; b; b = b->next) count++;
  return count == freed_count;
}
