// The planes that say how the liquid looks. Their cells are 1, 2 or 4 pixels each way.
enum {
    INSIDE,     // Pixels from the liquid's outline, negative where it is dry.
    REFRACTION, // Two planes: how many pixels to the right and down the picture is seen.
    THICKNESS = REFRACTION + 2, // How much of the picture the liquid hides, in stops.
    GLINT,                      // The share of white, or if it is negative, of black.
    SURFACE_PLANES,
};
