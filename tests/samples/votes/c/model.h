void learn(int party, const char *votes);
double score(int party, const char *votes);
