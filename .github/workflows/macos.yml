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
        # Homebrew builds nothing for Intel any more. tests/cross.sh compiles for it.
        runner: [macos-15, macos-26]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Install
        run: |
          brew install meson ninja yajl libyaml tomlplusplus openssl@3 haproxy
          python3 -m venv "$RUNNER_TEMP/python"
          "$RUNNER_TEMP/python/bin/pip" install pytest jsonschema
          mkdir ~/tools
          cp tests/tools/package.json ~/tools
          cd ~/tools
          npm install --no-package-lock --no-audit --no-fund
      - name: Build
        run: ./dev build
      - name: Check that the sandbox needs none of Homebrew's libraries
        run: |
          otool -L build/botmux-launch > "$RUNNER_TEMP/libraries"
          if grep /opt/homebrew "$RUNNER_TEMP/libraries"; then exit 1; fi
      - name: Try each mode
        run: build/botmux-launch doctor
      - name: Test
        if: ${{ !cancelled() }}
        # A short directory, as a socket's path has 104 bytes, and one that scratch does not hide.
        run: |
          mkdir ~/w
          WORLD=~/w TOOLS=~/tools "$RUNNER_TEMP/python/bin/python" -m pytest -m macos tests/integration
      - name: Show what Seatbelt denied
        if: failure()
        run: /usr/bin/log show --last 30m --style compact --predicate 'sender == "Sandbox"' | tail -n 500
