cmocka = dependency('cmocka', required: false)

if cmocka.found() and not meson.is_subproject()
  executable('unit-tests',
    files(run_command(list_sources, 'unit-tests', check: true).stdout().split()),
    include_directories: [includes, include_directories('.')],
    link_with: [front, core],
    dependencies: library_dependencies + command_dependencies + [cmocka],
    # The tests need no speed, and build several times faster so.
    override_options: ['optimization=0'],
    build_by_default: false)
endif
