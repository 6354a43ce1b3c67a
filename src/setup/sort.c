/* Sorts items by layer and bin, stably and in linear time: by counting, over the range of keys that occur. */
#include "setup/setup.h"

enum { DIGIT_BITS = 11, FEW_ITEMS = 24 };

static void insert_each(struct setup_item *items, uint32_t count)
{
    for (uint32_t i = 1; i < count; i++) {
        struct setup_item item = items[i];
        uint32_t place = i;
        for (; place > 0 && items[place - 1].key > item.key; place--)
            items[place] = items[place - 1];
        items[place] = item;
    }
}

/* Sorts by one digit of key - least, which is below `digit_count`. */
static void count_into(struct setup_item *to, const struct setup_item *from, uint32_t count, uint32_t least,
                       uint32_t shift, uint32_t digit_count)
{
    const uint32_t mask = (1 << DIGIT_BITS) - 1;
    uint32_t places[1 << DIGIT_BITS];
    memset(places, 0, digit_count * sizeof(*places));
    for (uint32_t i = 0; i < count; i++)
        places[(from[i].key - least) >> shift & mask]++;
    for (uint32_t digit = 0, total = 0; digit < digit_count; digit++) {
        uint32_t here = places[digit];
        places[digit] = total;
        total += here;
    }
    for (uint32_t i = 0; i < count; i++)
        to[places[(from[i].key - least) >> shift & mask]++] = from[i];
}

struct setup_item *setup_sort_items(struct setup_item *items, struct setup_item *spare, uint32_t count)
{
    if (count <= FEW_ITEMS) {
        insert_each(items, count);
        return items;
    }
    uint32_t least = UINT32_MAX, greatest = 0;
    for (uint32_t i = 0; i < count; i++) {
        least = MIN(least, items[i].key);
        greatest = MAX(greatest, items[i].key);
    }
    for (uint32_t shift = 0, range = greatest - least; range; shift += DIGIT_BITS, range >>= DIGIT_BITS) {
        count_into(spare, items, count, least, shift, MIN(range, (1U << DIGIT_BITS) - 1) + 1);
        struct setup_item *sorted = spare;
        spare = items;
        items = sorted;
    }
    return items;
}
