#include "sorting.h"

signed char values[MOST_VALUES];

static signed char spare[MOST_VALUES];

static int is_less(int one, int other) {
    return values[one] < values[other];
}

static void swap(int one, int other) {
    signed char kept = values[one];
    values[one] = values[other];
    values[other] = kept;
}

void insertion_sort(int count) {
    for (int sorted = 1; sorted < count; sorted++) {
        for (int at = sorted; at > 0 && is_less(at, at - 1); at--) {
            swap(at, at - 1);
        }
    }
}

static int least_of(int start, int end) {
    int least = start;
    for (int at = start + 1; at < end; at++) {
        if (is_less(at, least)) {
            least = at;
        }
    }
    return least;
}

void selection_sort(int count) {
    for (int sorted = 0; sorted < count - 1; sorted++) {
        int least = least_of(sorted, count);
        if (least != sorted) {
            swap(sorted, least);
        }
    }
}

static void sift_down(int parent, int end) {
    for (int child = 2 * parent + 1; child < end; child = 2 * parent + 1) {
        if (child + 1 < end && is_less(child, child + 1)) {
            child++;
        }
        if (!is_less(parent, child)) {
            return;
        }
        swap(parent, child);
        parent = child;
    }
}

void heap_sort(int count) {
    for (int parent = count / 2 - 1; parent >= 0; parent--) {
        sift_down(parent, count);
    }
    for (int end = count - 1; end > 0; end--) {
        swap(0, end);
        sift_down(0, end);
    }
}

static void merge(int start, int middle, int end) {
    int left = start;
    int right = middle;
    for (int at = start; at < end; at++) {
        if (left == middle || (right < end && is_less(right, left))) {
            spare[at] = values[right++];
        } else {
            spare[at] = values[left++];
        }
    }
}

static void copy_back(int start, int end) {
    for (int at = start; at < end; at++) {
        values[at] = spare[at];
    }
}

void merge_sort(int count) {
    for (int width = 1; width < count; width *= 2) {
        for (int start = 0; start + width < count; start += 2 * width) {
            int end = start + 2 * width < count ? start + 2 * width : count;
            merge(start, start + width, end);
            copy_back(start, end);
        }
    }
}
