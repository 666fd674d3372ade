# main.js runs, so it comes last. The others only declare.
page_modules = files(
  'web/canvas.js',
  'web/clock.js',
  'web/controls.js',
  'web/describe.js',
  'web/details.js',
  'web/dom.js',
  'web/flame.js',
  'web/forest.js',
  'web/format.js',
  'web/frames.js',
  'web/lanes.js',
  'web/palette.js',
  'web/profile.js',
  'web/state.js',
  'web/statistics.js',
  'web/surround.js',
  'web/table.js',
  'web/timeline.js',
  'web/tracks.js',
  'web/main.js',
)

library_sources += custom_target('page-template',
  input: files('web/page.html', 'web/page.css') + page_modules,
  output: 'template.c',
  command: [find_program('embed'), '@INPUT@'],
  capture: true)
