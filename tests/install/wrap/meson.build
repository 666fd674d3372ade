# A strict dialect, which must not reach perfline's own sources.
project('user', 'c', default_options: ['c_std=c99'])

executable('user', 'samples.c', dependencies: dependency('perfline'), install: true)
