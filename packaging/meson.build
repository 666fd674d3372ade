data = get_option('datadir')
manual_folder = get_option('mandir') / 'man1'

install_subdir('../include/perfline', install_dir: get_option('includedir'))
install_data('../fleet/perfline-fleet', install_dir: get_option('bindir'))
install_data('perfline.service', install_dir: 'lib/systemd/system')
install_data('perfline-fleet.1', install_dir: manual_folder)

# With Requires.private, even users of the shared library would need our libraries' headers.
configure_file(input: 'perfline.pc.in', output: 'perfline.pc',
  configuration: {
    'prefix': get_option('prefix'),
    'libdir': '${prefix}' / get_option('libdir'),
    'includedir': '${prefix}' / get_option('includedir'),
    'version': meson.project_version(),
    'archive_needs': ' '.join(archive_needs),
  },
  install_dir: get_option('libdir') / 'pkgconfig')

# What build-tarball links with the front and the core.
static_library('perfline-static', 'static.c',
  objects: perfline.extract_objects('src/cli/main.c'),
  include_directories: includes,
  build_by_default: false)

if not meson.can_run_host_binaries()
  message('This cross build has no exe_wrapper, so it makes no manual pages or completions.')
  subdir_done()
endif

write_manuals = executable('write-manuals',
  'manuals/bash.c', 'manuals/fish.c', 'manuals/main.c', 'manuals/man.c', 'manuals/offer.c',
  'manuals/zsh.c',
  include_directories: includes,
  link_with: [front, core],
  dependencies: library_dependencies + command_dependencies,
  link_args: '-Wl,--strip-debug')

manual_names = ['perfline', '_perfline', 'perfline.fish', 'perfline.1']
manual_folders = [data / 'bash-completion/completions', data / 'zsh/site-functions',
  data / 'fish/vendor_completions.d', manual_folder]
foreach name : command_names
  manual_names += 'perfline-@0@.1'.format(name.replace('_', '-'))
  manual_folders += manual_folder
endforeach

alias_target('manuals', custom_target('manual-pages-and-completions',
  output: manual_names,
  command: [write_manuals, '@OUTDIR@'],
  install: true,
  install_dir: manual_folders))
