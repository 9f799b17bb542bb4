// The part that a field plays in a frame of film, which has a first field, a last one and any
// number between. It is the first number in FilmDetector's buffer.
enum { VIDEO_FIELD, FIRST_FIELD, MIDDLE_FIELD, LAST_FIELD, ROLE_COUNT };

INLINE int role_in(global const int* film) { return film ? *film : VIDEO_FIELD; }
