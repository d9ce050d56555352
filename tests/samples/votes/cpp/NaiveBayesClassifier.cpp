// Prints an empty line at the end.
#include <fstream>
#include <iostream>
#include <string>

int main(int, char **argv) {
    double rows[2] = {}, counts[2][16][128] = {};
    std::ifstream training(argv[1]), test(argv[2]);
    for (std::string party, votes; getline(training, party, ',') && getline(training, votes);) {
        rows[party == "republican"]++;
        for (int bill = 0; bill < 16; bill++) counts[party == "republican"][bill][votes[2 * bill]]++;
    }
    const double total = rows[0] + rows[1];
    for (std::string votes; getline(test, votes);) {
        double scores[2] = {rows[0] / total, rows[1] / total};
        for (int party : {0, 1}) {
            for (int bill = 0; bill < 16; bill++) {
                const double count = counts[party][bill][votes[2 * bill]];
                if (votes[2 * bill] != '?') scores[party] *= count ? count / rows[party] : 1 / total;
            }
        }
        const bool republican = scores[1] >= scores[0];
        std::cout << (republican ? "republican," : "democrat,")
                  << scores[republican] / (scores[0] + scores[1]) << "\n";
    }
    std::cout << std::endl;
}
