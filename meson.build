project('perfline', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=0.61',
  default_options: ['c_std=gnu17', 'warning_level=2', 'buildtype=debugoptimized'])

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-D_FILE_OFFSET_BITS=64',
  '-DPERFLINE_VERSION_TEXT="@0@"'.format(meson.project_version()),
  # A debugger and a profiler both unwind from tables; these also serve `--call-graph fp`.
  '-fno-omit-frame-pointer',
  cc.get_supported_arguments(
    '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wformat=2', '-Wundef', '-Wvla',
    '-Wwrite-strings', '-Wpointer-arith', '-Wimplicit-fallthrough', '-Wno-format-nonliteral',
    '-Wno-missing-field-initializers'),
  language: 'c')

includes = include_directories('include', 'src')

library_dependencies = [
  dependency('threads'),
  cc.find_library('m'),
  cc.find_library('dl', required: false),
  dependency('libelf'),
  dependency('libzstd'),
  dependency('zlib'),
  dependency('liblzma'),
  dependency('libxxhash').partial_dependency(compile_args: true),
  dependency('libtraceevent'),
  dependency('capstone'),
  cc.find_library('iberty'),
]
# Three times as fast as zlib on compressed debug sections.
deflate = dependency('libdeflate', required: false)
if deflate.found()
  library_dependencies += declare_dependency(dependencies: deflate,
    compile_args: '-DHAVE_LIBDEFLATE')
endif
command_dependencies = [dependency('ncursesw')]

# A file belongs to the build by lying in its folder. The Makefile sees when the list changes.
list_sources = find_program('tools/list-sources')
library_sources = files(run_command(list_sources, 'library', check: true).stdout().split())
command_sources = files(run_command(list_sources, 'command', check: true).stdout().split())
command_names = run_command(list_sources, 'command-names', check: true).stdout().split()

subdir('src/view/page')

core = static_library('perfline-core', library_sources,
  include_directories: includes,
  dependencies: library_dependencies,
  gnu_symbol_visibility: 'hidden',
  pic: true)

command_table = configure_file(output: 'command_table.h',
  configuration: {'COMMAND_TABLE': 'COMMAND(' + ') COMMAND('.join(command_names) + ')'})

front = static_library('perfline-front', command_sources, command_table,
  include_directories: includes,
  dependencies: library_dependencies + command_dependencies)

perfline = executable('perfline', 'src/cli/main.c',
  include_directories: includes,
  link_with: [front, core],
  dependencies: library_dependencies + command_dependencies,
  install: true)

subdir('packaging')
subdir('tests')
