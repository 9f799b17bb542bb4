test_sources += files(
  'every_colour.cpp',
  'every_element.cpp',
  'every_property.cpp',
  'every_stream.cpp',
  'faults.cpp',
  'negotiation.cpp',
  'storms.cpp',
)
