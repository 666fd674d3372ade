libbpf = dependency('libbpf', version: '>=0.8', required: get_option('bpf'))
clang = find_program('clang', 'clang-14', native: true, required: get_option('bpf'))
has_bpf = libbpf.found() and clang.found() and host_machine.cpu_family() in ['x86_64', 'aarch64']

if has_bpf
  library_dependencies += declare_dependency(dependencies: libbpf, compile_args: '-DHAVE_BPF')
  archive_needs = ['-lbpf'] + archive_needs
  python_bpf_sources = custom_target('python-bpf',
    input: 'frames.bpf.c',
    output: 'frames_object.c',
    depfile: 'frames_object.d',
    command: [find_program('compile-bpf'), clang, '@INPUT@', '@DEPFILE@', '@OUTPUT@',
      '-I' + meson.project_source_root() / 'src',
      '-idirafter', libbpf.get_variable(pkgconfig: 'includedir')])
else
  python_bpf_sources = []
  message('Without clang and libbpf, on x86-64 or aarch64, there is no BPF program.',
    'Python\'s frames are then read by stopping threads, which costs more and needs x86-64.')
endif
