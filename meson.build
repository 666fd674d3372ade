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
    '-Wno-missing-field-initializers',
    # It joins loads of fields that were just stored one by one, which stalls the hot loops.
    '-fno-tree-slp-vectorize'),
  language: 'c')

# DWARF's constants. The header comes with libdw, which is not linked.
cc.has_header('dwarf.h', required: true)

includes = include_directories('include', 'src')

capstone = dependency('capstone')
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
  capstone,
]
# What a program needs beside libperfline.a, in an order that also suits a static link.
archive_needs = ['-lelf', '-ltraceevent', '-lcapstone', '-lzstd', '-llzma', '-lz', '-lm', '-ldl',
  '-pthread']
# Three times as fast as zlib on compressed debug sections.
deflate = dependency('libdeflate', required: false)
if deflate.found()
  library_dependencies += declare_dependency(dependencies: deflate,
    compile_args: '-DHAVE_LIBDEFLATE')
  archive_needs += '-ldeflate'
endif
subdir('src/record/source/python')
# There is no shared libiberty, so both of our libraries hold what they use of it.
archive_dependencies = library_dependencies
library_dependencies += cc.find_library('iberty')
command_dependencies = [dependency('ncursesw')]

# A file belongs to the build by lying in its folder. The Makefile sees when the list changes.
list_sources = find_program('tools/list-sources')
library_sources = files(run_command(list_sources, 'library', check: true).stdout().split())
command_sources = files(run_command(list_sources, 'command', check: true).stdout().split())
command_names = run_command(list_sources, 'command-names', check: true).stdout().split()

api_sources = files(run_command(list_sources, 'api', check: true).stdout().split())

# As another project's part, we build only what it asks for, and in our own dialect of C.
standalone = not meson.is_subproject()
dialect = ['c_std=gnu17']

subdir('src/view/page')

core = static_library('perfline-core', library_sources, python_bpf_sources,
  include_directories: includes,
  dependencies: library_dependencies,
  gnu_symbol_visibility: 'hidden',
  override_options: dialect,
  build_by_default: false,
  pic: true)

# Both libraries start from the public functions, and take from the core what those reach.
api_objects = core.extract_objects(api_sources)
version_script = 'src/api/perfline.map'
wants_archive = get_option('default_library') == 'static'

shared = shared_library('perfline',
  objects: api_objects,
  link_with: core,
  dependencies: library_dependencies,
  # With gcc, a -no-pie in LDFLAGS would undo the earlier -shared.
  link_args: ['-shared', '-Wl,--gc-sections',
    '-Wl,--version-script=' + meson.current_source_dir() / version_script],
  link_depends: version_script,
  version: meson.project_version(),
  soversion: 0,
  build_by_default: standalone,
  install: standalone or not wants_archive)

archive = custom_target('libperfline.a',
  input: [api_objects, core],
  output: 'libperfline.a',
  command: [find_program('packaging/seal-archive'), '@OUTPUT@', '@INPUT@', '--', cc.cmd_array()],
  install: standalone,
  install_dir: get_option('libdir'))

perfline_dep = declare_dependency(
  include_directories: include_directories('include'),
  link_with: wants_archive ? archive : shared,
  dependencies: wants_archive ? archive_dependencies : [])
meson.override_dependency('perfline', perfline_dep)

command_table = configure_file(output: 'command_table.h',
  configuration: {'COMMAND_TABLE': 'COMMAND(' + ') COMMAND('.join(command_names) + ')'})

front = static_library('perfline-front', command_sources, command_table,
  include_directories: includes,
  dependencies: library_dependencies + command_dependencies,
  override_options: dialect,
  build_by_default: false)

links_statically = '-static' in get_option('c_link_args')
if meson.version().version_compare('>=0.63')
  links_statically = links_statically or get_option('prefer_static')
endif
capstone_folder = capstone.get_variable(pkgconfig: 'libdir', default_value: '')
capstone_is_shared = not links_statically and import('fs').exists(
  capstone_folder / 'libcapstone.so.' + capstone.version().split('.')[0])
perfline = executable('perfline', 'src/cli/main.c',
  capstone_is_shared ? ['src/cli/late_capstone.c'] : [],
  include_directories: includes,
  link_with: [front, core],
  dependencies: library_dependencies + command_dependencies,
  override_options: dialect,
  build_by_default: standalone,
  install: standalone)
meson.override_find_program('perfline', perfline)

if standalone
  subdir('packaging')
  subdir('tests')
  executable('bench-rings', 'bench/rings.c',
    include_directories: includes,
    link_with: core,
    link_args: '-Wl,--wrap=pool_run',
    dependencies: library_dependencies,
    build_by_default: false)
endif
