// oclupload and ocldownload do only what the filter base does, so core/formats.cpp and
// core/memory.cpp test them.
#include "support/description.hpp"

using namespace test;

ELEMENT(oclupload, .shape = Shape::converter);
ELEMENT(ocldownload, .shape = Shape::converter, .passes_input_on = true, .has_no_work_alone = true);
