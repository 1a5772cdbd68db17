name: macOS

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-14, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Install
        run: |
          brew install meson ninja yajl
          python3 -m venv "$RUNNER_TEMP/python"
          "$RUNNER_TEMP/python/bin/pip" install pytest jsonschema
      - name: Build
        run: |
          prefix=$(brew --prefix)
          CFLAGS="-isystem $prefix/include" LDFLAGS="-L$prefix/lib" meson setup -Dtests=disabled build
          meson compile -C build
      - name: Try each mode
        run: build/botmux-launch doctor
      - name: Test
        if: ${{ !cancelled() }}
        # A short directory, as a socket's path has 104 bytes, and one that scratch does not hide.
        run: |
          mkdir ~/w
          WORLD=~/w "$RUNNER_TEMP/python/bin/python" -m pytest -m macos tests/integration
      - name: Show what Seatbelt denied
        if: failure()
        run: log show --last 30m --style compact --predicate 'sender == "Sandbox"' | tail -n 500
