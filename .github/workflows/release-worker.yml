# Builds the volunteer's program for each platform, and attaches it to a release that is published.
# Started by hand, it only builds.
name: Release the worker

on:
  release:
    types: [published]
  workflow_dispatch:

permissions: {}

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The oldest image, since a binary needs a glibc at least as new as its builder's.
          - { runner: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: windows-latest, target: x86_64-pc-windows-msvc }
          - { runner: macos-latest, target: aarch64-apple-darwin }
          - { runner: macos-latest, target: x86_64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    permissions:
      contents: read
    env:
      TARGET: ${{ matrix.target }}
      # Volunteers need no Visual C++ runtime, and the runner no assembler.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
      AWS_LC_SYS_PREBUILT_NASM: 1
      CARGO_PROFILE_RELEASE_STRIP: symbols
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install Rust
        run: |
          rustup toolchain install stable --profile minimal --target "$TARGET" --no-self-update
          rustup default stable
      # A build whose advice differed would get every volunteer who ran it banned.
      - name: Check the advice on this platform
        run: cargo test --release --locked --target "$TARGET" -p npcgrid-advisor
      - name: Build
        run: cargo build --release --locked --target "$TARGET" -p npcgrid-worker
      - name: Pack
        run: |
          name="npcgrid-worker-$TARGET"
          mkdir "$name" dist
          cp -r LICENSE-APACHE LICENSE-MIT docs "$name"
          if [ "$RUNNER_OS" = Windows ]; then
            cp "target/$TARGET/release/npcgrid-worker.exe" "$name"
            7z a "dist/$name.zip" "$name"
          else
            cp "target/$TARGET/release/npcgrid-worker" "$name"
            tar -czf "dist/$name.tar.gz" "$name"
          fi
          "$name/npcgrid-worker" --version
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  # The only job that may write, and it runs none of the code that was built.
  attach:
    if: github.event_name == 'release'
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Attach
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          TAG: ${{ github.event.release.tag_name }}
        run: |
          sha256sum npcgrid-worker-* > SHA256SUMS
          gh release upload "$TAG" npcgrid-worker-* SHA256SUMS --clobber
