/* Allocates heavily: builds and frees binary trees, about ten million calls in all. */
#include <stdio.h>
#include <stdlib.h>

struct node { struct node *left, *right; };

static struct node *build(int height) {
  struct node *node = malloc(sizeof *node);
  node->left = height > 0 ? build(height - 1) : NULL;
  node->right = height > 0 ? build(height - 1) : NULL;
  return node;
}

static long destroy(struct node *node) {
  if (!node) return 0;
  long count = 1 + destroy(node->left) + destroy(node->right);
  free(node);
  return count;
}

int main(void) {
  struct node *kept = build(17);
  long count = 0;
  for (int height = 4; height <= 16; height += 4)
    for (int i = 0; i < 9 << (16 - height); i++) count += destroy(build(height));
  printf("%ld\n", count + destroy(kept));
}
