#include <math.h>
#include <stdio.h>
#include <string.h>
#include "model.h"

int main(int argc, char **argv)
{
    char line[128];
    FILE *file = fopen(argv[1], "r");
    while (fgets(line, sizeof line, file))
        learn(line[0] == 'r', strchr(line, ',') + 1);
    file = fopen(argv[2], "r");
    while (fgets(line, sizeof line, file)) {
        double d = score(0, line), r = score(1, line);
        printf("%s,%f\n", d > r ? "democrat" : "republican", fmax(d, r) / (d + r));
    }
    return 0;
}
