name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  package:
    strategy:
      matrix:
        # Linux builds run in an older system, so that they need only its glibc.
        include:
          - { os: ubuntu-24.04, container: "rust:1.95-bullseye" }
          - { os: ubuntu-24.04-arm, container: "rust:1.95-bullseye" }
          - { os: macos-15 }
          - { os: macos-15-intel }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: scripts/package
      - name: Install the archive, and play the demo outside the checkout
        run: |
          scripts/install.sh dist/*.tar.gz --prefix "$RUNNER_TEMP/installed"
          cd "$RUNNER_TEMP" && installed/bin/av --version
          # The container's git is too old for the demo.
          if [ -z "${{ matrix.container }}" ]; then installed/bin/av demo; fi
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: dist

  publish:
    needs: package
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --draft
        env:
          GH_TOKEN: ${{ github.token }}
