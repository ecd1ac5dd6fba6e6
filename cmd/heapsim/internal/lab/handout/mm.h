/* This folder stands in for the files of a handout that are not beside the
 * student's. The handouts disagree on the types of the functions in mm.h, so
 * declarations.h is made from the student's own definitions. */
#ifndef HEAPSIM_MM_H
#define HEAPSIM_MM_H
#include <stddef.h>
#include <stdio.h>

#ifndef HEAPSIM_OWN_TEAM
typedef struct {
  char *teamname, *name1, *id1, *name2, *id2, *name3, *id3, *email1, *email2, *email3;
} team_t;
#endif

#include "declarations.h"
#endif
