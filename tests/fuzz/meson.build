harness = static_library('harness', 'fuzz.c', 'host.c', 'invariants.c', include_directories: top)
fuzzers = []
foreach name : ['git_config', 'mount_table', 'policy', 'session']
  fuzzers += executable(
    name,
    name + '.c',
    include_directories: top,
    link_args: '-fsanitize=fuzzer',
    link_whole: harness,
    link_with: core,
  )
endforeach
alias_target('fuzzers', fuzzers)
