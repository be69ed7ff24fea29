/* A write-back cache in front of a small disk. When it is full, the line that was used longest ago goes. */
#ifndef CACHE_H
#define CACHE_H

enum { LINES = 2, BLOCKS = 4 };

extern char disk[BLOCKS];
extern int disk_reads, disk_writes;

char get(int block);
void put(int block, char value);
/* Writes every changed line to the disk. */
void flush(void);

#endif
