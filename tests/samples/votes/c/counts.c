#include "model.h"

static int rows[2], counts[2][16][128];

void learn(int party, const char *votes)
{
    int bill;
    rows[party]++;
    for (bill = 0; bill < 16; bill++)
        counts[party][bill][(int)votes[2 * bill]]++;
}

double score(int party, const char *votes)
{
    double total = rows[0] + rows[1], result = rows[party] / total;
    int bill;
    for (bill = 0; bill < 16; bill++) {
        double count = counts[party][bill][(int)votes[2 * bill]];
        if (votes[2 * bill] != '?')
            result *= count ? count / rows[party] : 1 / total;
    }
    return result;
}
