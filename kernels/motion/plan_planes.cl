// The plan for a frame between two others: a grid with these planes.
enum {
    MOTION_U, // From the first frame to the second, in pixels, of what is in this cell now.
    MOTION_V,
    SHARE, // How much of it to take from the second frame.
    DOUBT, // How much of a plain blend to use instead.
};
