// The cheapest call that a library can offer.

extern "C" [[gnu::visibility("default")]] int doNothing(const char*) {
    return 0;
}
