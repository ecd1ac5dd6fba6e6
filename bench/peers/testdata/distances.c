/* Mostly computes: the edit distance of every pair of some random strings. */
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 24, LENGTH = 1000 };

static int least(int a, int b) { return a < b ? a : b; }

static int distance(const char *a, const char *b) {
  int *row = malloc((LENGTH + 1) * sizeof *row);
  for (int j = 0; j <= LENGTH; j++) row[j] = j;
  for (int i = 0; i < LENGTH; i++) {
    int diagonal = row[0]++;
    for (int j = 1; j <= LENGTH; j++) {
      int above = row[j];
      row[j] = least(diagonal + (a[i] != b[j - 1]), least(above, row[j - 1]) + 1);
      diagonal = above;
    }
  }
  int result = row[LENGTH];
  free(row);
  return result;
}

int main(void) {
  char *strings[COUNT];
  long total = 0;
  for (int i = 0; i < COUNT; i++) {
    strings[i] = malloc(LENGTH);
    for (int j = 0; j < LENGTH; j++) strings[i][j] = "ACGT"[rand() % 4];
    for (int j = 0; j < i; j++) total += distance(strings[i], strings[j]);
  }
  for (int i = 0; i < COUNT; i++) free(strings[i]);
  printf("%ld\n", total);
}
