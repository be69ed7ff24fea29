#ifndef CALENDAR_H
#define CALENDAR_H

int is_leap_year(int year);
int days_in_month(int year, int month);

/* From 1 for the first of January, or -1 if there is no such date. */
int day_of_year(int year, int month, int day);

#endif
